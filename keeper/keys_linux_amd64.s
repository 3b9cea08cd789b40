#include "textflag.h"

// The kernel calls this as handler(DI signal, SI siginfo, DX context), and restores
// every register afterwards. It makes write(keyPipe, siginfo, 16).
TEXT keyHandler<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ ·keyPipe(SB), DI
	MOVQ $16, DX
	MOVQ $1, AX
	SYSCALL
	RET

// func keyHandlerAddress() uintptr
TEXT ·keyHandlerAddress(SB), NOSPLIT, $0-8
	LEAQ keyHandler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

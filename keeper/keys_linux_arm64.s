#include "textflag.h"

// The kernel calls this as handler(R0 signal, R1 siginfo, R2 context), and restores
// every register afterwards. It makes write(keyPipe, siginfo, 16).
TEXT keyHandler<>(SB), NOSPLIT|NOFRAME, $0
	MOVD ·keyPipe(SB), R0
	MOVD $16, R2
	MOVD $64, R8
	SVC
	RET

// func keyHandlerAddress() uintptr
TEXT ·keyHandlerAddress(SB), NOSPLIT, $0-8
	MOVD $keyHandler<>(SB), R0
	MOVD R0, ret+0(FP)
	RET

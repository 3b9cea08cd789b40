//go:build linux || darwin

package keeper_test

import (
	"fmt"
	"os"
	"time"

	"github.com/belay-cli/belay/keeper"
)

// The shell leaves a process behind in the background. Under os/exec it would run for
// an hour. The program's main must begin with keeper.Main().
func Example() {
	cmd := keeper.Command("sh", "-c", "sleep 3600 & echo started")
	cmd.Stdout = os.Stdout
	result, err := cmd.Run()
	fmt.Println("error:", err)
	fmt.Println("leftovers stopped:", len(result.Leftovers))
	// Output:
	// started
	// error: <nil>
	// leftovers stopped: 1
}

func ExampleCmd_timeout() {
	cmd := keeper.Command("sleep", "3600")
	cmd.Timeout = 50 * time.Millisecond
	result, _ := cmd.Run()
	fmt.Println(result.Cause)
	// Output: timeout
}

func ExampleGroup() {
	var group keeper.Group
	defer group.Close()
	for _, word := range []string{"one", "keeper"} {
		cmd := keeper.Command("echo", word)
		cmd.Stdout = os.Stdout
		if err := group.Run(cmd); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// one
	// keeper
}

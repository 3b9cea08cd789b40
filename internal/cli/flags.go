package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-cli/belay/internal/text"
)

// durationFlag adds a flag that reads "500ms" or "14d". The default is what
// *target already holds. To tell a given 0s from none, ask Flags().Changed.
func durationFlag(cmd *cobra.Command, target *time.Duration, name, usage string) {
	cmd.Flags().Var((*durationValue)(target), name, usage)
}

type durationValue time.Duration

func (d *durationValue) Type() string { return "D" }

func (d *durationValue) String() string {
	if *d == 0 {
		return ""
	}
	return text.Duration(time.Duration(*d))
}

func (d *durationValue) Set(s string) error {
	parsed, err := text.ParseDuration(s)
	*d = durationValue(parsed)
	return err
}

// sizeFlag adds a flag that reads "4MiB" or "2G".
func sizeFlag(cmd *cobra.Command, target *int64, name, usage string) {
	cmd.Flags().Var((*sizeValue)(target), name, usage)
}

type sizeValue int64

func (v *sizeValue) Type() string { return "SIZE" }

func (v *sizeValue) String() string {
	if *v == 0 {
		return ""
	}
	return text.Size(int64(*v))
}

func (v *sizeValue) Set(s string) error {
	parsed, err := text.ParseSize(s)
	*v = sizeValue(parsed)
	return err
}

// takes checks the number of arguments; a negative most means any number. what
// names the first one that may be missing: "a session's name".
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return badUsage("%s needs %s", cmd.Name(), what)
		case most == 0 && len(args) > 0 && cmd.HasSubCommands():
			return unknownCommand(cmd, args[0])
		case most >= 0 && len(args) > most:
			return badUsage("%s does not expect %s", cmd.Name(), text.Quote(args[most:]...))
		}
		return nil
	}
}

// takesNothing is takes for a command without arguments.
func takesNothing(cmd *cobra.Command, args []string) error { return takes(0, 0, "")(cmd, args) }

// refuseEmpty refuses a flag that was given an empty value, as by an unset variable.
// It would read as no flag at all, and the command would do something else.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return badUsage("--%s was given an empty value", name)
		}
	}
	return nil
}

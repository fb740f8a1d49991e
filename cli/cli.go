// Package cli is the command mrfopt, for other programs to build on.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"mrfopt"
	"mrfopt/backend"
	"mrfopt/infer"
	"mrfopt/internal/exchange/files"
)

// commands makes the subcommands, in the order of the help.
var commands = []func() *cobra.Command{
	solveCommand,
	trackCommand,
	generateCommand,
	scoreCommand,
	convertCommand,
	benchCommand,
	exportCommand,
	drawCommand,
	trainCommand,
	predictCommand,
	evaluateCommand,
	backendsCommand,
	serveCommand,
}

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitNoAnswer    = 3
	exitInterrupted = 130
)

// exitError ends the command with a code other than exitFailed. Its cause is nil if all has been said.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// usage marks err, unless it is nil, as a fault in the command line.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitUsage, err}
}

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("groupedUsages", groupedUsages)
}

// Main runs the command on the arguments and streams of the process, and exits. Any backends join the built-in ones.
func Main(backends ...backend.Backend) {
	for _, b := range backends {
		cobra.CheckErr(infer.Register(b))
	}
	supervise()
	paceGarbageCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C kills the process. The delay is for programs such as timeout, which send their signal twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second/2, stop) })
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run is the whole program, and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		return usage(errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()))
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	exit, ok := errors.AsType[exitError](err)
	switch {
	case ok:
	case !started:
		exit = exitError{exitUsage, err}
	case errors.Is(err, context.Canceled) && !errors.Is(err, files.ErrKept):
		exit = exitError{exitInterrupted, errors.New("interrupted")}
	case ctx.Err() != nil:
		exit = exitError{exitInterrupted, err}
	default:
		exit = exitError{exitFailed, err}
	}
	if exit.cause != nil {
		root.PrintErrln("mrfopt:", exit.cause)
	}
	if exit.code == exitUsage {
		root.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return exit.code
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "mrfopt",
		Long: `mrfopt finds the labels and the degree-bounded graph of least cost in a Markov
random field, and proves the optimum or bounds the gap to it.

Exit codes:
  0    success, which includes proving a problem infeasible
  1    an input could not be read or solved, or an output could not be written
  2    the command line is wrong
  3    a limit stopped a problem before it had any answer
  130  interrupted by Ctrl-C or SIGTERM`,
		Example: `  mrfopt solve examples/frames.jsonl
  mrfopt generate potts --nodes 50 | mrfopt solve --json
  mrfopt backends`,
		Version:       mrfopt.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

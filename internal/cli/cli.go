// Package cli is the punchcard command.
package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/punchcard-app/punchcard/bitstore"
)

type commands struct {
	Demo          demoCommand          `cmd:"" help:"Serve sample data that is not kept. Needs no Redis."`
	Serve         serveCommand         `cmd:"" help:"Serve the dashboard and the API."`
	Import        importCommand        `cmd:"" help:"Import history from a file of users and dates."`
	ResetPassword resetPasswordCommand `cmd:"" help:"Give an account a new password, and print it."`
}

// Main runs the command line, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	bitstore.SetDriverLogger(slog.Default())
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(&commands{},
		kong.Name("punchcard"),
		kong.Description("Daily check-ins, retention and gray releases on Redis bitmaps."),
		kong.DefaultEnvars("PUNCHCARD"),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "punchcard:", err)
		return 1
	}
	return 0
}

package signon

import (
	"errors"
	"log/slog"
	"net/http"

	"golang.org/x/oauth2"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// logged keeps the cause for whoever runs the server, and returns what a stranger may read.
func logged(cause, shown error) error {
	slog.Warn("single sign-on failed", "error", cause)
	return shown
}

func unreachable(cause error) error {
	return logged(cause, fault.New(fault.Unavailable, "provider_down", "the sign-on provider does not answer; try again later"))
}

func invalid(cause error) error {
	return logged(cause, fault.New(fault.Unauthorized, "token_invalid",
		"the provider's answer is not valid for this sign-in; the server's log has the cause"))
}

func notExchanged(cause error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](cause)
	switch {
	case !answered || refusal.ErrorCode == "" || refusal.Response.StatusCode >= http.StatusInternalServerError:
		return unreachable(cause)
	case refusal.ErrorCode == "invalid_grant":
		return logged(cause, fault.New(fault.Unauthorized, "code_refused",
			"the provider refused the sign-in code, which may have expired or been used; try again"))
	}
	return logged(cause, fault.New(fault.Unauthorized, "client_refused",
		"the provider refused this server (%.60s); check its client ID and secret", refusal.ErrorCode))
}

// Package accessui renders signing in, accounts, API keys and the audit log.
package accessui

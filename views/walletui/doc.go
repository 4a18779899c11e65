// Package walletui renders points and the webhook.
package walletui

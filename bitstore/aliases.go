package bitstore

import (
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

// The types that the manual's programs need, so that those import only this package.
type (
	// Checkin is [checkin.Checkin].
	Checkin = checkin.Checkin
	// Webhook is [wallet.Webhook].
	Webhook = wallet.Webhook
	// Grant is [wallet.Grant].
	Grant = wallet.Grant
)

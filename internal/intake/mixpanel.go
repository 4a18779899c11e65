package intake

import "strings"

// devicePrefix begins Mixpanel's distinct ID of someone who has not signed in.
const devicePrefix = "$device:"

// MixpanelIDs says whose an event is, live or imported, by its distinct_id, $device_id and $user_id. Either result may be empty.
func MixpanelIDs(distinct, device, signedIn string) (user, visitor string) {
	device = strings.TrimPrefix(device, devicePrefix)
	isOfDevice := distinct == "" || distinct == device || strings.HasPrefix(distinct, devicePrefix)
	switch {
	case signedIn == "" && !isOfDevice:
		return distinct, ""
	case device != "":
		return signedIn, devicePrefix + device
	case isOfDevice:
		return signedIn, distinct
	}
	return signedIn, ""
}

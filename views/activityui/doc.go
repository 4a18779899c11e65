// Package activityui renders events, properties and presence.
package activityui

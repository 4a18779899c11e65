// Package rolloutui renders flags, ramps and their impact.
package rolloutui

// Package upkeepui renders importing, settings and storage.
package upkeepui

package bitstore

import "github.com/punchcard-app/punchcard/bitstore/internal/drops"

// Drop sums up what could not be kept for one cause. See [Store.Drops].
type Drop = drops.Drop

// DropCause says why something was dropped.
type DropCause = drops.Cause

// The causes of a [Drop].
const (
	DroppedEventName        = drops.EventName
	DroppedSegmentMessage   = drops.SegmentMessage
	DroppedExposureNewUsers = drops.ExposureNewUsers
	DroppedExposureBacklog  = drops.ExposureBacklog
	DroppedPropertyValue    = drops.PropertyValue
	DroppedSpoolEntry       = drops.SpoolEntry
	DroppedSpoolFile        = drops.SpoolFile
	DroppedSpoolFailed      = drops.SpoolFailed
	DroppedCheckinRefused   = drops.CheckinRefused
	DroppedErasedUser       = drops.ErasedUser
)

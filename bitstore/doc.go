// Package bitstore keeps daily check-ins, activity and feature flags in Redis bitmaps: one bit a user a day.
//
// [Open] returns a [Store], whose fields divide the API by subject:
//
//	store.Checkins.CheckIn(ctx, bitstore.Checkin{User: "ada"})
//	store.Boards.Top(ctx, board.CurrentStreak, paging.Page{Limit: 10})
//	store.Reports.Active(ctx, report.Query{Period: civil.Monthly})
//
// A user ID is any 1 to 256 bytes of UTF-8 without control characters, compared exactly. It is hashed to a
// shard, which gives it a dense offset, so large or sparse IDs cost no more than small ones. Days are civil
// dates in the store's time zone, never the host's.
//
// Each subject is a package below this one, which describes its types. Package streak has the rules of a check-in.
//
// Everything is safe for concurrent use, and any number of processes may share a store. Failures that a
// caller can act on are of type [*Error].
package bitstore

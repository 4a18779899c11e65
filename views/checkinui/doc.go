// Package checkinui renders programs, users, leaderboards, repairs and the check-in screen.
package checkinui

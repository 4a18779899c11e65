// The names of the first release, when everything was in this package. A new name belongs only to its subject.

package bitstore

import (
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/paging"
	"github.com/punchcard-app/punchcard/bitstore/internal/settings"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

// The types of the first release. Each is described in its own package.
//
//nolint:revive // a comment on each would only repeat its name
type (
	Day    = civil.Day
	Period = civil.Period
	Run    = civil.Run

	Code  = fault.Code
	Error = fault.Error

	Rule       = rule.Rule
	Op         = rule.Op
	Return     = rule.Return
	CohortKind = rule.CohortKind
	ReturnMode = rule.ReturnMode

	Page = paging.Page

	Settings  = settings.Settings
	Milestone = settings.Milestone

	Activity     = activity.Activity
	Event        = activity.Event
	EventSummary = activity.EventSummary
	Export       = activity.Export
	Loss         = activity.Loss
	Marks        = activity.Marks
	Mark         = activity.Mark
	Presence     = activity.Presence
	Quarter      = activity.Quarter

	Checkins   = checkin.Checkins
	Checkin    = checkin.Checkin
	Receipt    = checkin.Receipt
	Calendar   = checkin.Calendar
	Cell       = checkin.Cell
	DayState   = checkin.DayState
	Month      = checkin.Month
	Change     = checkin.Change
	ChangeKind = checkin.ChangeKind
	Correction = checkin.Correction
	Boards     = checkin.Boards
	Board      = checkin.Board
	Entry      = checkin.Entry
	User       = checkin.User
	Streak     = checkin.Streak
	History    = checkin.History
	YearTotal  = checkin.YearTotal
	Matches    = checkin.Matches

	Webhooks = wallet.Webhooks
	Webhook  = wallet.Webhook
	Backlog  = wallet.Backlog
	Grant    = wallet.Grant
	Sender   = wallet.Sender

	Audiences   = audience.Audiences
	Audience    = audience.Audience
	NewAudience = audience.NewAudience
	Selection   = audience.Selection

	Reports          = report.Reports
	Query            = report.Query
	ActiveReport     = report.ActiveReport
	Point            = report.Point
	TrailingReport   = report.TrailingReport
	TrailingPoint    = report.TrailingPoint
	LifecycleReport  = report.LifecycleReport
	LifecyclePoint   = report.LifecyclePoint
	Stages           = report.Stages
	StickinessReport = report.StickinessReport
	Bucket           = report.Bucket
	RetentionQuery   = report.RetentionQuery
	RetentionReport  = report.RetentionReport
	Cohort           = report.Cohort
	Trend            = report.Trend

	Flags        = rollout.Flags
	Flag         = rollout.Flag
	FlagSettings = rollout.FlagSettings
	FlagChange   = rollout.FlagChange
	Evaluation   = rollout.Evaluation
	Decision     = rollout.Decision
	Reason       = rollout.Reason
	Preview      = rollout.Preview
	Served       = rollout.Served
	ImpactQuery  = rollout.ImpactQuery
	Impact       = rollout.Impact
	Stretch      = rollout.Stretch
	Comparison   = rollout.Comparison
	Group        = rollout.Group
	Verdict      = rollout.Verdict

	Accounts   = access.Accounts
	Account    = access.Account
	NewAccount = access.NewAccount
	Role       = access.Role
	SignIn     = access.SignIn
	Sessions   = access.Sessions
	APIKeys    = access.APIKeys
	APIKey     = access.APIKey
	Scope      = access.Scope
	Audit      = access.Audit
	AuditEntry = access.AuditEntry

	Maintenance     = upkeep.Maintenance
	Import          = upkeep.Import
	ImportSummary   = upkeep.ImportSummary
	Source          = upkeep.Source
	Migration       = upkeep.Migration
	MigrationReport = upkeep.MigrationReport
	Findings        = upkeep.Findings
	Usage           = upkeep.Usage
	Share           = upkeep.Share
	Health          = upkeep.Health
	Inspection      = upkeep.Inspection
	Plan            = upkeep.Plan
	Estimate        = upkeep.Estimate
)

// The constants of the first release. Each is described in its own package.
const (
	Daily   = civil.Daily
	Weekly  = civil.Weekly
	Monthly = civil.Monthly

	Invalid      = fault.Invalid
	NotFound     = fault.NotFound
	Conflict     = fault.Conflict
	Stale        = fault.Stale
	Unauthorized = fault.Unauthorized
	Forbidden    = fault.Forbidden
	RateLimited  = fault.RateLimited
	Unavailable  = fault.Unavailable
	Internal     = fault.Internal

	OpAnd     = rule.OpAnd
	OpOr      = rule.OpOr
	OpXor     = rule.OpXor
	OpNot     = rule.OpNot
	FirstTime = rule.FirstTime
	Recurring = rule.Recurring
	On        = rule.On
	OnOrAfter = rule.OnOrAfter

	ActiveEvent   = events.Active
	CheckinEvent  = events.Checkin
	MaxEventNames = events.MaxNames

	OpKnown      = activity.OpKnown
	OpDid        = activity.OpDid
	OpFirst      = activity.OpFirst
	OpMark       = activity.OpMark
	OpOnline     = activity.OpOnline
	MaxMarkNames = activity.MaxMarkNames

	OpStreak      = checkin.OpStreak
	CurrentStreak = checkin.CurrentStreak
	LongestStreak = checkin.LongestStreak
	DaysThisMonth = checkin.DaysThisMonth
	BoardDepth    = checkin.BoardDepth
	DayDone       = checkin.DayDone
	DayMadeUp     = checkin.DayMadeUp
	DayGranted    = checkin.DayGranted
	DayMissed     = checkin.DayMissed
	DayOpen       = checkin.DayOpen
	DayToday      = checkin.DayToday
	DayFuture     = checkin.DayFuture
	DayExpired    = checkin.DayExpired
	MadeUp        = checkin.MadeUp
	Late          = checkin.Late
	Granted       = checkin.Granted
	Revoked       = checkin.Revoked
	Adjusted      = checkin.Adjusted

	OpAudience = audience.OpAudience
	MaxListed  = audience.MaxListed

	OpRetained = report.OpRetained

	OpExposed         = rollout.OpExposed
	ReasonDisabled    = rollout.ReasonDisabled
	ReasonDenied      = rollout.ReasonDenied
	ReasonAllowed     = rollout.ReasonAllowed
	ReasonAudience    = rollout.ReasonAudience
	ReasonStreak      = rollout.ReasonStreak
	ReasonPercent     = rollout.ReasonPercent
	ReasonUnavailable = rollout.ReasonUnavailable
	TooEarly          = rollout.TooEarly
	NoDifference      = rollout.NoDifference
	Higher            = rollout.Higher
	Lower             = rollout.Lower

	Viewer         = access.Viewer
	Operator       = access.Operator
	Admin          = access.Admin
	ScopeRead      = access.ScopeRead
	ScopeCheckins  = access.ScopeCheckins
	ScopeEvents    = access.ScopeEvents
	ScopeEvaluate  = access.ScopeEvaluate
	ScopeAudiences = access.ScopeAudiences
	ScopeRepairs   = access.ScopeRepairs
	ScopeAdmin     = access.ScopeAdmin
)

// DayOf is [civil.DayOf].
func DayOf(t time.Time) Day { return civil.DayOf(t) }

// ParseDay is [civil.ParseDay].
func ParseDay(text string) (Day, error) { return civil.ParseDay(text) }

// ParseMonth is [civil.ParseMonth].
func ParseMonth(text string) (Day, error) { return civil.ParseMonth(text) }

// Explain is [fault.Explain].
func Explain(err error) *Error { return fault.Explain(err) }

// CodeOf is [fault.CodeOf].
func CodeOf(err error) Code { return fault.CodeOf(err) }

// AllOf is [rule.AllOf].
func AllOf(rules ...Rule) Rule { return rule.AllOf(rules...) }

// Not is [rule.Not].
func Not(r Rule) Rule { return rule.Not(r) }

// Did is [activity.Did].
func Did(event string, from, to Day) Rule { return activity.Did(event, from, to) }

// BrokeOn is [checkin.BrokeOn].
func BrokeOn(day Day) Rule { return checkin.BrokeOn(day) }

// Scopes is [access.Scopes].
func Scopes() []Scope { return access.Scopes() }

// WithActor is [access.WithActor].
func WithActor(ctx context.Context, name string) context.Context { return access.WithActor(ctx, name) }

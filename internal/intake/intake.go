package intake

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/internal/words"
)

// Intake stores messages, or queues them in an outage.
type Intake struct {
	spool.Intake
	Feed *Feed
}

// Authorize checks a key that sends events. The context says if it is a public one.
func (in Intake) Authorize(ctx context.Context, secret string) (context.Context, error) {
	key, scope, err := in.Store.APIKeys.AuthorizeAny(ctx, secret, access.ScopeEvents, access.ScopeTrack)
	if err != nil || scope != access.ScopeTrack {
		return ctx, err
	}
	return activity.WithApp(ctx, activity.App{Key: key.ID, DailyNewIDs: key.DailyNewIDs}), nil
}

// Status says what became of a message.
type Status string

// The statuses.
const (
	Stored  Status = "stored"
	Queued  Status = "queued"
	Partly  Status = "partly"  // as an event that counts only as "active"
	Ignored Status = "ignored" // it has nothing that Punchcard keeps
	Dropped Status = "dropped"
)

// Outcome is what became of one message.
type Outcome struct {
	Status Status
	// Cause is set for [Partly] and [Dropped].
	Cause error
	// OfEvent says that the cause concerns the event, and not a link or a property that came with it.
	OfEvent bool
}

// taking is one request's messages on their way into the store.
type taking struct {
	Intake
	messages []Message
	outcomes []Outcome

	batch activity.Batch
	uses  []rollout.Use
	// These have the position of the message of each part.
	ofEvent, ofLink, ofProfile, ofUse []int
	parts                             []int // how many each message has

	drops []drop // they are noted at the end, as after a failure the client sends it all again
}

type drop struct {
	cause   upkeep.DropCause
	example string
}

// Take keeps all that it can. It fails only if the client should send the messages again.
func (in Intake) Take(ctx context.Context, source string, messages []Message) ([]Outcome, error) {
	t := &taking{Intake: in, messages: messages, outcomes: make([]Outcome, len(messages))}
	declared := in.Store.Properties.Declared()
	_, isApp := activity.AppOf(ctx)
	for i := range messages {
		if isApp && !messages[i].AppTime.IsZero() {
			messages[i].Time = messages[i].AppTime
		}
		messages[i].dropPlaceholders()
		t.outcomes[i].Status = Ignored
		if err := t.add(ctx, i, declared); err != nil {
			t.outcomes[i] = Outcome{Status: Dropped, Cause: err, OfEvent: true}
			t.drops = append(t.drops, drop{cause: upkeep.DroppedSegmentMessage, example: messages[i].Call})
		}
	}
	if err := t.store(ctx); err != nil {
		return nil, err
	}
	for _, d := range t.drops {
		in.Store.Drops.Note(d.cause, 1, d.example)
	}
	in.Feed.note(in.Store.Now(), source, messages, t.outcomes)
	return t.outcomes, nil
}

// add puts the parts of one message into the batch, or none of them.
func (t *taking) add(ctx context.Context, position int, declared []activity.Property) error {
	m := t.messages[position]
	profiles, unusable := m.profiles(declared)
	isLink := m.User != "" && m.Visitor != ""
	if m.Unreadable != nil || m.Event == "" && m.Use == nil && !isLink && len(profiles) == 0 {
		t.noteUnusable(unusable)
		return m.Unreadable
	}
	if m.User == "" && m.Visitor == "" {
		return words.Errorf("it has no ID of a user or a visitor")
	}
	if isLink {
		if err := (activity.Link{Visitor: m.Visitor, User: m.User}).Check(); err != nil {
			return err
		}
	}
	if err := (activity.Profile{User: cmp.Or(m.User, m.Visitor)}).Check(); err != nil {
		return err
	}
	t.outcomes[position].Status = Stored
	if err := t.addEvent(ctx, position); err != nil {
		return err
	}
	if isLink && m.Event == "" { // an event links by itself
		t.batch.Links = append(t.batch.Links, activity.Link{Visitor: m.Visitor, User: m.User, Time: m.Time})
		t.ofLink = append(t.ofLink, position)
	}
	if m.Use != nil && len(profiles) == 0 { // an empty one, so that the limit of new IDs applies
		profiles = []activity.Profile{{User: cmp.Or(m.User, m.Visitor), Time: m.Time}}
	}
	for _, profile := range profiles {
		t.batch.Profiles = append(t.batch.Profiles, profile)
		t.ofProfile = append(t.ofProfile, position)
	}
	if m.Use != nil {
		use := *m.Use
		use.User = cmp.Or(m.User, m.Visitor)
		use.Time = m.Time
		t.uses = append(t.uses, use)
		t.ofUse = append(t.ofUse, position)
	}
	t.noteUnusable(unusable)
	return nil
}

func (t *taking) noteUnusable(properties []string) {
	for _, name := range properties {
		t.drops = append(t.drops, drop{cause: upkeep.DroppedPropertyValue, example: name})
	}
}

func (t *taking) addEvent(ctx context.Context, position int) error {
	m := t.messages[position]
	if m.Event == "" {
		return nil
	}
	e := activity.Event{User: m.User, Visitor: m.Visitor, Name: m.Event, Time: m.Time}
	if property := t.Store.Activity.SplitBy(m.Event); property != "" {
		e.Properties = map[string]string{property: Text(m.Properties.Get(gjson.Escape(property)))}
	}
	kept, refusal := t.Store.Activity.Screen(ctx, e, t.Store.Now())
	if kept.Name == "" {
		return refusal
	}
	if refusal != nil {
		t.outcomes[position] = Outcome{Status: Partly, Cause: refusal, OfEvent: true}
		t.drops = append(t.drops, drop{cause: upkeep.DroppedEventName, example: m.Event})
	}
	t.batch.Events = append(t.batch.Events, kept)
	t.ofEvent = append(t.ofEvent, position)
	return nil
}

func (t *taking) store(ctx context.Context) error {
	refused, isQueued, err := t.Collect(ctx, t.batch)
	if err != nil {
		return err
	}
	t.leaveOutUses(refused.Profiles)
	refusedUses, areUsesQueued, err := t.NoteUses(ctx, t.uses)
	if err != nil {
		return err
	}
	for i, cause := range refused.Events {
		t.outcomes[t.ofEvent[i]] = Outcome{Status: Dropped, Cause: cause, OfEvent: true}
		if fault.CodeOf(cause) == fault.Invalid { // only its name was refused
			t.outcomes[t.ofEvent[i]].Status = Partly
		}
	}
	t.parts = make([]int, len(t.messages))
	for _, position := range slices.Concat(t.ofEvent, t.ofLink, t.ofProfile, t.ofUse) {
		t.parts[position]++
	}
	for i, cause := range refused.LinksOfEvents {
		if o := &t.outcomes[t.ofEvent[i]]; o.Cause == nil {
			*o = Outcome{Status: Partly, Cause: cause}
		}
	}
	t.noteRefused(refused.Links, t.ofLink)
	t.noteRefused(refused.Profiles, t.ofProfile)
	t.noteRefused(refusedUses, t.ofUse)
	for i, o := range t.outcomes {
		if o.Status == Stored && (isQueued || areUsesQueued) {
			t.outcomes[i].Status = Queued
		}
	}
	return nil
}

// leaveOutUses drops those of the messages whose user was kept out.
func (t *taking) leaveOutUses(refusedProfiles map[int]error) {
	isOut := map[int]bool{}
	for i, cause := range refusedProfiles {
		isOut[t.ofProfile[i]] = fault.CodeOf(cause) != fault.Forbidden
	}
	uses, positions := t.uses, t.ofUse
	t.uses, t.ofUse = nil, nil
	for i, position := range positions {
		if !isOut[position] {
			t.uses = append(t.uses, uses[i])
			t.ofUse = append(t.ofUse, position)
		}
	}
}

func (t *taking) noteRefused(refused map[int]error, positions []int) {
	for i, cause := range refused {
		o := &t.outcomes[positions[i]]
		if o.Cause != nil {
			continue
		}
		*o = Outcome{Status: Partly, Cause: cause}
		if t.parts[positions[i]] == 1 && fault.CodeOf(cause) != fault.Forbidden { // a profile keeps its other values
			o.Status = Dropped
		}
	}
}

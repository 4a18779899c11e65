package checkin_test

import (
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

func TestUnblockingAnAudienceEndsOnlyItsOwnBlock(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	everyone := []string{"alone after", "alone before", "in both", "innocent"}
	for _, user := range everyone {
		w.CheckIn(user)
	}
	all := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "all", Users: everyone})).ID
	farm := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "farm", Users: []string{"in both"}})).ID
	block, blocked := checkin.BlockChange{Blocked: true, Reason: "<作弊> a/b"}, rule.Rule{Op: checkin.OpBlocked}
	Must(w.Users.SetBlock(ctx, "alone before", block))
	Same(t, "blocked", Must(w.Users.SetBlocks(ctx, all, block)), 3)
	Same(t, "blocked again", Must(w.Users.SetBlocks(ctx, farm, block))+Must(w.Users.SetBlocks(ctx, all, block)), 0)
	Must(w.Users.SetBlock(ctx, "alone after", block))

	Same(t, "freed", Must(w.Users.SetBlocks(ctx, all, checkin.BlockChange{})), 1)
	Same(t, "who stays blocked", w.Members(blocked), everyone[:3])
	left := Must(w.Users.BlockOf(ctx, "in both"))
	Same(t, "the block that is left", append(left.Audiences, left.Reason), []string{farm, block.Reason})
	Same(t, "freed with the other audience", Must(w.Users.SetBlocks(ctx, farm, checkin.BlockChange{})), 1)
	Same(t, "freed of every block", Must(w.Users.SetBlocks(ctx, all, checkin.BlockChange{EveryBlock: true})), 2)
	Same(t, "who is blocked in the end", w.Members(blocked), nil)
}

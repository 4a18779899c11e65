// Package checkinpages serves programs, users, leaderboards, repairs and the check-in screen.
package checkinpages

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/views/checkinui"
)

type pages struct {
	*site.Pages
	intake spool.Intake // only for the check-in page
}

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/users", bitstore.Viewer, p.users),
		site.Get("/users/months", bitstore.Viewer, p.months),
		site.Post("/users/months", bitstore.Viewer, p.months),
		site.Get("/user", bitstore.Viewer, p.user),
		site.Post("/user/checkin", bitstore.Operator, p.checkIn),
		site.Post("/user/correct", bitstore.Operator, p.correctDay),
		site.Post("/user/points", bitstore.Operator, p.adjustPoints),
		site.Post("/user/mark", bitstore.Operator, p.changeMark),
		site.Post("/user/erase", bitstore.Admin, p.eraseUser),
		site.Post("/user/zone", bitstore.Operator, p.setZone),
		site.Post("/user/freezes", bitstore.Operator, p.giveFreezes),
		site.Get("/programs/preview", bitstore.Viewer, p.previewScreen),
		site.Get("/programs", bitstore.Viewer, p.programs),
		site.Get("/programs/report", bitstore.Viewer, p.programReport),
		site.Get("/programs/edit", bitstore.Operator, p.programForm),
		site.Post("/programs/edit", bitstore.Operator, p.sendProgramForm),
		site.Post("/programs/end", bitstore.Operator, p.endProgram),
		site.Post("/programs/delete", bitstore.Operator, p.deleteProgram),
		site.Get("/leaderboards", bitstore.Viewer, p.leaderboards),
		site.Get("/leaderboards/list", bitstore.Viewer, p.checkinList),
		site.Get("/repair", bitstore.Operator, p.repairPage),
		site.Post("/repair", bitstore.Operator, p.repair),
	}
}

// MountScreen adds the check-in page. It is for the app's users, who have a token and no session.
func MountScreen(e *echo.Echo, shared *site.Pages, intake spool.Intake) {
	p := &pages{Pages: shared, intake: intake}
	e.GET(checkinui.ScreenPath, p.screen)
	e.Match([]string{http.MethodGet, http.MethodPost}, checkinui.ScreenPath+"/content", p.screenContent)
}

package site

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/internal/words"
)

func Language(c echo.Context) *words.Language {
	return words.Choose(AccountOf(c).Language, c.Request().Header.Get("Accept-Language"))
}

func Say(c echo.Context, m words.Message, args ...any) string { return Language(c).Say(m, args...) }

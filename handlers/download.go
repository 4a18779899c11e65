package handlers

import (
	"io"
	"mime"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/handlers/internal/tables"
)

func wantsCSV(c echo.Context) bool { return c.QueryParam("format") == "csv" }

func download(c echo.Context, name string, table tables.Table) error {
	c.Response().Header().Set(echo.HeaderContentType, tables.ContentType)
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name + ".csv"}))
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(c.Response(), "\uFEFF"); err != nil {
		return err
	}
	table.Send(ctx(c), c.Response())
	return nil
}

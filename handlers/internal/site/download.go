package site

import (
	"cmp"
	"io"
	"mime"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/handlers/internal/tables"
)

func WantsCSV(c echo.Context) bool { return c.QueryParam("format") == "csv" }

var notInFileName = regexp.MustCompile(`[^\pL\pN\pM_.]+`)

// fileName keeps to the characters and the length that every file system takes.
func fileName(name string) string {
	name = cmp.Or(strings.Trim(notInFileName.ReplaceAllString(name, "-"), "-."), "download")
	return strings.ToValidUTF8(name[:min(len(name), 150)], "") + ".csv"
}

func Download(c echo.Context, name string, table tables.Table) error {
	c.Response().Header().Set(echo.HeaderContentType, tables.ContentType)
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": fileName(name)})
	c.Response().Header().Set(echo.HeaderContentDisposition, disposition)
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(c.Response(), "\uFEFF"); err != nil {
		return err
	}
	table.Send(Ctx(c), c.Response())
	return nil
}

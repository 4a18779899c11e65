package handlers

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/importer"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) importPage(c echo.Context) error {
	upload := p.uploads.Of(accountOf(c).Name)
	if upload == nil {
		return p.show(c, views.ChooseFile(), nil)
	}
	status := upload.Status()
	if status.Busy() {
		c.Response().Header().Set("Refresh", "1")
	}
	return p.show(c, views.Upload(status), nil)
}

func (p *pages) upload(c echo.Context) error {
	file, header, err := c.Request().FormFile("file")
	if err != nil {
		return p.finish(c, fault.Input("file", "file_missing", "choose a file"), p.importPage, "", "")
	}
	defer file.Close()
	upload, err := p.uploads.Take(p.Store, accountOf(c).Name, header.Filename, file)
	if err == nil {
		upload.Read(ctx(c), importer.Options{})
	}
	return p.finish(c, err, p.importPage, "/import", "")
}

func (p *pages) readUpload(c echo.Context) error {
	var options importer.Options
	err := c.Bind(&options)
	if upload := p.uploads.Of(accountOf(c).Name); upload != nil && err == nil {
		upload.Read(ctx(c), options)
	}
	return p.finish(c, err, p.importPage, "/import", "")
}

func (p *pages) commitUpload(c echo.Context) error {
	upload := p.uploads.Of(accountOf(c).Name)
	if upload == nil {
		return p.finish(c, fault.Input("file", "upload_expired", "the upload has expired, and nothing was imported; choose the file again"), p.importPage, "", "")
	}
	upload.Commit(ctx(c))
	return p.finish(c, nil, p.importPage, "/import", "")
}

func (p *pages) discardUpload(c echo.Context) error {
	p.uploads.Discard(accountOf(c).Name)
	return p.finish(c, nil, p.importPage, "/import", "")
}

// Package charts builds ECharts options, which static/charts.js draws.
package charts

import (
	echarts "github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
)

// Chart is some series over the same labels. It is shown both drawn and as a table.
type Chart struct {
	Title   string
	Heading string // of the labels' column
	Labels  []string
	Series  []Series
	Bars    bool // stacked bars instead of lines
	Percent bool
	Band    bool // the second and third series are the ends of an interval around the first
	Marks   []Mark
}

// Mark is a numbered line at one label, whose text stands below the chart.
type Mark struct {
	At   int
	Text string
}

// Series is one line, or one layer of the bars.
type Series struct {
	Name   string
	Points []Point
	Dashed bool
	Below  bool // hang the bars below the axis
}

// Point is one figure.
type Point struct {
	Value   float64
	Missing bool
	Link    string // to the users behind it
}

// Payload is what the page hands to the script.
type Payload struct {
	Option any        `json:"option"` // go-echarts gives it untyped
	Links  [][]string `json:"links"`
	Marks  []int      `json:"marks,omitempty"`
	Unit   string     `json:"unit"`
	Band   bool       `json:"band,omitempty"`
}

// Payload returns the chart for the script. It travels as JSON, never as script, so labels stay text.
func (c Chart) Payload() Payload {
	p := Payload{Band: c.Band}
	if c.Percent {
		p.Unit = "%"
	}
	for _, s := range c.Series {
		links := make([]string, len(s.Points))
		for i, point := range s.Points {
			links[i] = point.Link
		}
		p.Links = append(p.Links, links)
	}
	top := "12"
	for _, m := range c.Marks {
		p.Marks = append(p.Marks, m.At)
	}
	if len(c.Series) > 1 {
		top = "40"
	}
	frame := []echarts.GlobalOpts{
		echarts.WithLegendOpts(opts.Legend{Show: opts.Bool(len(c.Series) > 1), Type: "scroll", Left: "0"}),
		echarts.WithGridOpts(opts.Grid{Left: "12", Right: "32", Top: top, Bottom: "4", ContainLabel: opts.Bool(true)}),
		echarts.WithYAxisOpts(c.valueAxis()),
	}
	if c.Bars {
		p.Option = c.bars(frame)
	} else {
		p.Option = c.lines(frame)
	}
	return p
}

func (c Chart) valueAxis() opts.YAxis {
	if c.Band {
		return opts.YAxis{}
	}
	if c.Percent {
		return opts.YAxis{AxisLabel: &opts.AxisLabel{Show: opts.Bool(true), Formatter: "{value}%"}}
	}
	return opts.YAxis{MinInterval: 1}
}

func (c Chart) lines(frame []echarts.GlobalOpts) any {
	chart := echarts.NewLine().SetXAxis(c.Labels)
	chart.SetGlobalOptions(frame...)
	for _, s := range c.Series {
		data := make([]opts.LineData, len(s.Points))
		for i, point := range s.Points {
			if !point.Missing {
				data[i].Value = point.Value
			}
		}
		style := []echarts.SeriesOpts{echarts.WithLineChartOpts(opts.LineChart{Symbol: "circle", ShowSymbol: opts.Bool(len(data) <= 40)})}
		if s.Dashed {
			style = append(style, echarts.WithLineStyleOpts(opts.LineStyle{Type: "dashed"}))
		} else if len(c.Series) == 1 {
			style = append(style, echarts.WithAreaStyleOpts(opts.AreaStyle{Opacity: opts.Float(0.08)}))
		}
		chart.AddSeries(s.Name, data, style...)
	}
	chart.Validate()
	return chart.JSON()
}

func (c Chart) bars(frame []echarts.GlobalOpts) any {
	chart := echarts.NewBar().SetXAxis(c.Labels)
	chart.SetGlobalOptions(frame...)
	for _, s := range c.Series {
		data := make([]opts.BarData, len(s.Points))
		for i, point := range s.Points {
			data[i].Value = point.Value
			if s.Below {
				data[i].Value = -point.Value
			}
		}
		chart.AddSeries(s.Name, data, echarts.WithBarChartOpts(opts.BarChart{Stack: "all"}))
	}
	chart.Validate()
	return chart.JSON()
}

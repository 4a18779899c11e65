package storetest

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// This file reads stored days from their description in the manual, with none of the store's code.

// RawDay is one part of a day.
type RawDay struct {
	Key     string // without the store's prefix
	Series  string
	Date    civil.Day
	Offsets []int
	Indexed bool
}

// RawDays returns every open and packed part of a day that the store's keys hold.
func (w *World) RawDays() (days []RawDay) {
	client, prefix := redistest.Client(w.T, w.Options.URL), w.Options.Prefix+":"
	for key, contents := range w.Dump() {
		parts := strings.SplitN(key, ":", 4)
		switch kind := parts[1]; kind {
		case "tallies":
			for field, value := range client.HGetAll(ctx, prefix+key).Val() {
				if strings.HasPrefix(value, ",") {
					days = append(days, RawDay{
						Key:     key,
						Series:  parts[2] + ":" + parts[3],
						Date:    civil.Day(Must(strconv.Atoi(field))),
						Offsets: offsetsInList(value),
						Indexed: true,
					})
				}
			}
		case "bits", "pack":
			date := Day(parts[2])
			field := "p"
			inKey := offsetsInPack
			if kind == "bits" {
				field = ""
				inKey = func(b []byte) [][]int { return [][]int{offsetsInBitmap(b, 0)} }
			}
			indexed := client.HExists(ctx, prefix+parts[0]+":tallies:"+parts[3], field+strconv.Itoa(int(date))).Val()
			for i, offsets := range inKey([]byte(contents)) {
				if len(offsets) > 0 {
					days = append(days, RawDay{Key: key, Series: parts[3], Date: date + civil.Day(i), Offsets: offsets, Indexed: indexed})
				}
			}
		}
	}
	return days
}

func offsetsInList(list string) (offsets []int) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		offsets = append(offsets, Must(strconv.Atoi(item)))
	}
	return offsets
}

func offsetsInBitmap(b []byte, first int) (offsets []int) {
	for bit := range len(b) * 8 {
		if b[bit/8]&(0x80>>(bit%8)) != 0 {
			offsets = append(offsets, first+bit)
		}
	}
	return offsets
}

func uvarint(r *bytes.Buffer) int { return int(Must(binary.ReadUvarint(r))) }

func offsetsInPackedSet(b []byte, first int) (offsets []int) {
	r := bytes.NewBuffer(b)
	if len(b) > 0 && uvarint(r) == 0 {
		return offsetsInBitmap(r.Bytes(), first)
	}
	for ; r.Len() > 0; first++ {
		first += uvarint(r)
		offsets = append(offsets, first)
	}
	return offsets
}

func offsetsInPack(b []byte) [][]int {
	r, days := bytes.NewBuffer(b[4:]), make([][]int, 32)
	var sizes, blocks [32]int
	for i := range days {
		if binary.BigEndian.Uint32(b)>>i&1 == 1 {
			uvarint(r) // the number of users
			sizes[i] = uvarint(r)
			blocks[i] = uvarint(r)
		}
	}
	for i := range days {
		day := r.Next(sizes[i])
		if blocks[i] == 0 {
			days[i] = offsetsInPackedSet(day, 0)
		}
		for n := range blocks[i] {
			from, to := binary.BigEndian.Uint32(day[n*4:]), binary.BigEndian.Uint32(day[n*4+4:])
			days[i] = append(days[i], offsetsInPackedSet(day[from:to], n*4096)...)
		}
	}
	return days
}

func offsetsWithFirstDays(b []byte) (offsets []int) {
	r := bytes.NewBuffer(bytes.TrimPrefix(b, []byte{0xff}))
	for offset, sparse := 0, r.Len() < len(b); r.Len() > 0; offset++ {
		if sparse {
			offset += uvarint(r)
		}
		if binary.BigEndian.Uint16(r.Next(2)) > 0 {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

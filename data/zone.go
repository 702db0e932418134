package data

import (
	"cmp"
	"math"
	"slices"
)

// Zone is the time zone that a column kept to in training, as its offsets from UTC in order of time.
// It has several if the clocks were changed for the summer.
type Zone []Offset

// Offset is how many seconds a clock is ahead of UTC, from a number of days since 1970 on.
type Offset struct {
	Since   float64 `json:"since"`
	Seconds int     `json:"seconds"`
}

var inUTC = Zone{{Since: math.Inf(-1)}}

// noOffset stands for the offset of a date that names no zone.
const noOffset = math.MinInt32

// zoneOf returns the zone of dates that were written with the given offsets. It is nil if they have no
// time of day, or none or several zones.
func zoneOf(days []float64, offsets []int32) (zone Zone) {
	hasTimes := false
	for row, offset := range offsets {
		switch {
		case math.IsNaN(days[row]):
		case offset == noOffset:
			return nil
		default:
			hasTimes = hasTimes || days[row] != math.Floor(days[row])
			zone = append(zone, Offset{days[row] - float64(offset)/secondsPerDay, int(offset)})
		}
	}
	if !hasTimes {
		return nil
	}
	slices.SortFunc(zone, func(a, b Offset) int { return cmp.Compare(a.Since, b.Since) })
	years := (zone[len(zone)-1].Since - zone[0].Since) / year
	zone = slices.CompactFunc(zone, func(a, b Offset) bool { return a.Seconds == b.Seconds })
	const summerTime = 3600
	isOther := func(o Offset) bool { return max(o.Seconds-zone[0].Seconds, zone[0].Seconds-o.Seconds) > summerTime }
	if float64(len(zone)) > 2*years+3 || slices.ContainsFunc(zone, isOther) {
		return nil
	}
	return slices.Clone(zone)
}

// clockTime returns what the zone's clocks show at a date that was written with an offset. Beyond the
// end of training, the offset is that of the same day in training's last year.
func (z Zone) clockTime(days float64, offset int32, end float64) float64 {
	if len(z) == 0 || offset == noOffset {
		return days
	}
	utc := days - float64(offset)/secondsPerDay
	like := utc - year*max(0, math.Ceil((utc-end-1)/year))
	// The day on which the clocks change is known only roughly, and not at all in a season that training lacked.
	const margin = 14
	from, to := like-margin, like+margin
	if like < z[0].Since-margin {
		like, from, to = utc, math.Inf(-1), math.Inf(1)
	}
	own := z[0]
	for i, o := range z {
		isNear := o.Since <= to && (i+1 == len(z) || z[i+1].Since >= from)
		if isNear && o.Seconds == int(offset) {
			return days
		}
		if o.Since <= like {
			own = o
		}
	}
	// Whole seconds since 1970 are exact, so that both spellings of an instant give one number.
	clock := math.Round(days*secondsPerDay*1e3)/1e3 + float64(own.Seconds-int(offset))
	midnight := math.Floor(clock / secondsPerDay)
	return midnight + (clock-midnight*secondsPerDay)/secondsPerDay
}

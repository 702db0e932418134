package files

import (
	"fmt"
	"time"
)

const (
	secondsPerDay  = 24 * 60 * 60
	fractionLayout = ".999999999"
)

// appendZoned writes the local clock and its offset: 2024-03-01 13:30:00+09:00.
func appendZoned(cell []byte, t time.Time) []byte {
	return t.AppendFormat(cell, time.DateTime+fractionLayout+"-07:00")
}

// sinceEpoch returns the time that lies count units after the start of 1970. Unlike a time.Duration,
// it holds more than 292 years.
func sinceEpoch(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

// appendClock writes a time from [sinceEpoch] as 13:41:00. The hours go on past 23.
func appendClock(cell []byte, t time.Time) []byte {
	if t.Unix() < 0 {
		return appendDuration(cell, t)
	}
	return t.AppendFormat(fmt.Appendf(cell, "%02d", t.Unix()/3600), ":04:05"+fractionLayout)
}

// appendDuration writes a time from [sinceEpoch] as pandas does: 1 days 03:05:00, and -1 days +23:00:00
// for minus one hour.
func appendDuration(cell []byte, t time.Time) []byte {
	days := t.Truncate(24*time.Hour).Unix() / secondsPerDay
	cell = fmt.Appendf(cell, "%d days ", days)
	if days < 0 {
		cell = append(cell, '+')
	}
	return t.AppendFormat(cell, time.TimeOnly+fractionLayout)
}

package data

import (
	"strings"
	"unicode/utf8"
)

// unitFamily is units that measure the same thing, with their sizes in the base unit.
type unitFamily struct {
	base  string
	sizes map[string]float64
}

func newUnitFamily(base string, namesBySize map[float64]string) unitFamily {
	f := unitFamily{base, map[string]float64{}}
	for size, names := range namesBySize {
		for name := range strings.SplitSeq(names, ",") {
			f.sizes[name] = size
		}
	}
	return f
}

const (
	seconds = "s"
	// twoFields is the unit of 13:41. It counts the first field, which is right for minutes and seconds too.
	twoFields = "h:mm"
)

var unitFamilies = []unitFamily{
	newUnitFamily(seconds, map[float64]string{
		1e-9: "ns", 1e-6: "μs,us", 1e-3: "ms", 1: "s,sec,second,sek,seg,秒,초,сек", 60: "m,min,minute,minuto,minuten,分,分钟,분,мин",
		3600: "h,H,hr,hour,hora,heure,std,stunden,小时,時間,시간,ч," + twoFields,

		secondsPerDay: "d,day,天", week * secondsPerDay: "w,wk,week,周", year * secondsPerDay / 12: "mo,month,个月", year * secondsPerDay: "y,yr,year,年",
	}),
	newUnitFamily("cm", map[float64]string{
		0.1: "mm", 1: "cm,厘米", 100: "m,meter,metre,米", 1e5: "km,公里", 2.54: `in,inch,inches,"`, 30.48: "ft,foot,feet,'", 160934.4: "mi,mile",
	}),
	newUnitFamily("g", map[float64]string{1e-3: "mg", 1: "g,gram,克", 1e3: "kg,公斤,千克", 1e6: "t,tonne,吨", 28.349523125: "oz", 453.59237: "lb", 6350.29318: "stone"}),
	newUnitFamily("ml", map[float64]string{1: "ml,cc", 10: "cl", 1e3: "l,L,liter,litre"}),
	newUnitFamily("kb", map[float64]string{1e-3: "B,byte", 1: "kb", 1e3: "mb", 1e6: "gb", 1e9: "tb", 1.024: "kib", 1048.576: "mib", 1073741.824: "gib"}),
	multipliers,
}

// multipliers may also stand beside another unit, as in $5k and 395万元. A % has been divided by 100 already.
var multipliers = newUnitFamily("", map[float64]string{
	1: ",%,% first", 1e3: "k,K,thousand,千", 1e4: "万,萬,만", 1e5: "lakh,lac", 1e6: "m,M,mn,mio,million,百万", 1e7: "cr,crore,千万", 1e8: "亿,億,억", 1e9: "b,B,bn,billion",
})

// familiesOf lists the families that have all the units.
func familiesOf(units ...string) (families []unitFamily) {
	for _, family := range unitFamilies {
		hasAll := true
		for _, unit := range units {
			hasAll = hasAll && family.sizes[unit] > 0
		}
		if hasAll {
			families = append(families, family)
		}
	}
	return families
}

// conversion returns how many of the unit to make one of the unit from, or 0 if that is not known.
func conversion(from, to string) float64 {
	if from == to {
		return 1
	}
	if families := familiesOf(from, to); len(families) > 0 {
		return families[0].sizes[from] / families[0].sizes[to]
	}
	fromSize, fromRest := cutMultiplier(from)
	toSize, toRest := cutMultiplier(to)
	if fromRest != toRest {
		return 0
	}
	return fromSize / toSize
}

// cutMultiplier splits "$ k" into 1000 and "$", and "万元" into 10,000 and "元".
func cutMultiplier(unit string) (size float64, rest string) {
	if first, second, ok := strings.Cut(unit, " "); ok {
		if size := multipliers.sizes[second]; size > 0 {
			return size, first
		}
		if size := multipliers.sizes[first]; size > 0 {
			return size, second
		}
	}
	if r, length := utf8.DecodeRuneInString(unit); r >= utf8.RuneSelf && multipliers.sizes[unit[:length]] > 0 {
		return multipliers.sizes[unit[:length]], unit[length:]
	}
	return 1, unit
}

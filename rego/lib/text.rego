# METADATA
# description: Words for the things that messages name.
package lib.text

# METADATA
# description: Contacts, paths and classes are typed by other tenants, so none may steer a terminal or add a line.
printable(line) := regex.replace(line, `[\p{C}\p{Zl}\p{Zp}]`, "\ufffd")

# METADATA
# scope: document
# description: The start of a text that may be of any length.
brief(typed) := typed if count(typed) <= 120

brief(typed) := concat("", [substring(typed, 0, 120), "..."]) if count(typed) > 120

# METADATA
# description: A text as one word of a shell command.
shell_word(typed) := typed if {
	regex.match(`^[\w./=,-]+$`, typed)
} else := concat("", ["'", replace(typed, "'", `'\''`), "'"])

# METADATA
# description: The items of several lists as one.
flat(lists) := [item | some list in lists; some item in list]

# METADATA
# description: namespace/name.
id(ref) := concat("/", [ref.namespace, ref.name])

# METADATA
# description: A span of time in its two largest units, such as 1h59m.
duration(nanoseconds) := _from_seconds(floor(nanoseconds / 1000000000))

_from_seconds(seconds) := sprintf("%ds", [seconds]) if {
	seconds < 60
} else := _units(floor(seconds / 60), "m", seconds % 60, "s") if {
	seconds < 3600
} else := _units(floor(seconds / 3600), "h", floor(seconds / 60) % 60, "m")

_units(large, unit, 0, _) := sprintf("%d%s", [large, unit])

_units(large, unit, small, small_unit) := sprintf("%d%s%d%s", [large, unit, small, small_unit]) if small > 0

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for ibat(8). It needs nothing from the bash-completion package.

# _ibat_offer WORD...: unlike "compgen -W", this expands nothing in an interface's name.
_ibat_offer() {
	local word

	for word; do
		printf -v word %q "$word"
		[[ $word != "${COMP_WORDS[COMP_CWORD]}"* ]] || COMPREPLY+=("$word")
	done
}

# _ibat_interfaces [PREFIX]
_ibat_interfaces() {
	local path

	for path in /sys/class/net/*; do
		[[ ! -d $path ]] || _ibat_offer "${1-}${path##*/}"
	done
}

# _ibat_keywords COMMAND [ARGUMENT...]: what may follow. Each keyword is taken once.
_ibat_keywords() {
	local port='dev timeout' route='dev timeout from via tos'
	local path='service-id tcp-port qos tclass mtu fresh no-stale no-confirm'
	local IFS=' ' keywords='' word

	case $1:${2-} in
	resolve:* | cache:show | cache:flush) keywords=$route ;;
	path:gid | path:mac) keywords="$port $path count" ;;
	path:) keywords="gid mac $route $path" ;;
	path:*) keywords="$route $path" ;;
	reverse:*) keywords=$port ;;
	verify:*) keywords="$port from via" ;;
	doctor:*) keywords="$port from" ;;
	mac:*) keywords=dev ;;
	cache:) keywords='show flush' ;;
	stats:) keywords=prometheus ;;
	esac
	[[ $1:$# != cache:2 ]] || keywords+=' gid'
	(($# > 1)) || keywords+=' help'
	for word in $keywords; do
		[[ " ${*:2} " == *" $word "* ]] || _ibat_offer "$word"
	done
}

_ibat() {
	local current=${COMP_WORDS[COMP_CWORD]} words=() word

	COMPREPLY=()
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $word == -* ]] || words+=("${word,,}")
	done

	if [[ $current == -* ]]; then
		_ibat_offer -j --json -h --help -V --version
	elif [[ $current == *%* ]]; then
		_ibat_interfaces "${current%%\%*}%"
	elif [[ ${words[*]} == '' || ${words[*]} == help ]]; then
		_ibat_offer resolve path reverse verify mac local interfaces cache stats failures \
			monitor doctor
		((${#words[@]})) || _ibat_offer help
	else
		case ${words[-1]} in
		dev) _ibat_interfaces ;;
		via) _ibat_offer arp ats ;;
		mtu) _ibat_offer 256 512 1024 2048 4096 ;;
		from | timeout | tos | service-id | tcp-port | qos | tclass | count | help) ;;
		*) _ibat_keywords "${words[@]}" ;;
		esac
	fi
}

complete -F _ibat ibat

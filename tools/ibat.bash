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

# _ibat_names FOLDER [PREFIX]
_ibat_names() {
	local path

	for path in "$1"/*; do
		[[ ! -d $path ]] || _ibat_offer "${2-}${path##*/}"
	done
}

# _ibat_keywords COMMAND [ARGUMENT...]: what may follow. Each keyword is taken once.
_ibat_keywords() {
	local port='dev ibdev port sgid pkey timeout' list='file all suffix'
	local service='service-id tcp-port qos tclass mtu'
	local route="$port fresh from via tos" path="$service no-stale no-confirm"
	local IFS=' ' keywords='' word

	case $1:${2-} in
	cache:show | cache:flush) keywords=$route ;;
	resolve:*) keywords="$route $list" ;;
	path:gid | path:lid | path:mac) keywords="$port fresh file $path count" ;;
	path:*) keywords="$route $list $path" ;;
	reverse:*) keywords="$port fresh file" ;;
	verify:*) keywords="$port fresh from via" ;;
	doctor:*) keywords="$port from $list $service" ;;
	qualify:*) keywords='file dev tcp-port service-id anonymous suffix' ;;
	mac:*) keywords='dev file' ;;
	failures:*) keywords='since reason peer group each' ;;
	monitor:*) keywords='addresses ports sm sa paths failures audits all lines' ;;
	esac
	case $1:$# in
	path:1) keywords+=' gid lid mac' ;;
	doctor:1) keywords+=' gid lid' ;;
	qualify:1) keywords+=' gid' ;;
	reverse:1) keywords+=' lid' ;;
	cache:1) keywords='show flush' ;;
	cache:2) keywords+=' gid all' ;;
	stats:1) keywords=prometheus ;;
	esac
	(($# > 1)) || keywords+=' help'
	for word in $keywords; do
		[[ " ${*:2} " == *" $word "* ]] || _ibat_offer "$word"
	done
}

# The module has a counter for each.
_ibat_reasons() {
	local name

	while read -r name _; do
		name=${name//_/-}
		[[ $name != failed-* ]] || _ibat_offer "${name#failed-}"
	done < <(ibat stats 2>/dev/null)
}

_ibat() {
	local current=${COMP_WORDS[COMP_CWORD]} words=() word

	COMPREPLY=()
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $word == -* && ${words[*]: -1} != suffix ]] || words+=("${word,,}")
	done

	if [[ ${words[*]: -1} == suffix ]]; then
		_ibat_offer -ib -ib0 -ib1
	elif [[ $current == -* ]]; then
		_ibat_offer -j --json -h --help -V --version
	elif [[ $current == *%* ]]; then
		_ibat_names /sys/class/net "${current%%\%*}%"
	elif [[ ${words[*]} == '' || ${words[*]} == help ]]; then
		_ibat_offer resolve path reverse verify mac local interfaces cache stats failures \
			service monitor doctor qualify
		((${#words[@]})) || _ibat_offer help
	else
		case ${words[-1]} in
		dev) _ibat_names /sys/class/net ;;
		ibdev) _ibat_names /sys/class/infiniband ;;
		file) compopt -o default 2>/dev/null ;;
		reason) _ibat_reasons ;;
		since) _ibat_offer 1m 10m 1h 1d ;;
		via) _ibat_offer arp ats ;;
		mtu) _ibat_offer 256 512 1024 2048 4096 ;;
		from | timeout | tos | service-id | tcp-port | qos | tclass | count | help) ;;
		port | sgid | pkey | peer) ;;
		*) _ibat_keywords "${words[@]}" ;;
		esac
	fi
}

complete -F _ibat ibat

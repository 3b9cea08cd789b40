# belay's shell integration, for bash and zsh. A program cannot move the shell
# that started it, so this function does.
function belay {
	local word skip='' verb=''
	for word in "$@"; do
		if [ -n "$skip" ]; then
			skip=''
			continue
		fi
		case $word in
		-C | --directory) skip=1 ;;
		-*) ;;
		*)
			verb=$word
			break
			;;
		esac
	done
	case $verb in
	cd) __belay_cd "$@" ;;
	'' | merge | rename | rm) __belay_keep_footing "$@" ;;
	*) command belay "$@" ;;
	esac
}

function __belay_cd {
	local answer from=$PWD code=0
	answer=$(BELAY_CD_FROM=${__belay_previous-} command belay "$@") || code=$?
	case $answer in
	'') ;;
	cd:*) builtin cd -- "${answer#cd:}" && __belay_previous=$from || code=$? ;;
	*) printf '%s\n' "$answer" ;;
	esac
	return "$code"
}

# These commands can take the current directory away. Follow a session that was
# renamed, and leave one that was removed for the main checkout.
function __belay_keep_footing {
	local main code=0
	main=$(BELAY_CD_FROM='' command belay cd 2>/dev/null) || main=''
	command belay "$@" || code=$?
	if [ ! -d "$PWD" ] && [ -n "$main" ]; then
		__belay_cd cd --follow 2>/dev/null || builtin cd -- "${main#cd:}"
	fi
	return "$code"
}


# Completion needs this much of the bash-completion package, which may be absent.
if ! declare -F _get_comp_words_by_ref >/dev/null; then
	function __belay_init_completion {
		COMPREPLY=()
		words=("${COMP_WORDS[@]}") cword=$COMP_CWORD
		cur=${words[cword]} prev=${words[cword - 1]}
	}
fi

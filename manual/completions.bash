# Completions for fastreport. The build puts its tables before this: the subcommands, and for each
# "SUBCOMMAND FLAG" what may follow, which is <none>, <path>, a list of words, or nothing for any.
# shellcheck shell=bash disable=SC2154

_fastreport() {
	local word=$2 flag=$3 command=$_fastreport_default key flags=()
	COMPREPLY=()
	[[ $COMP_CWORD -eq 1 || ${COMP_WORDS[1]} == -* ]] || command=${COMP_WORDS[1]}
	# Bash makes three words of --flag=value.
	[[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $word != = ]] || word=

	local words=${_fastreport_values["$command $flag"]-<none>}
	if [[ $words == '<none>' ]]; then
		if [[ $word == -* ]]; then
			for key in "${!_fastreport_values[@]}"; do
				[[ $key != "$command --"* ]] || flags+=("${key#* }")
			done
			words=${flags[*]}
		elif [[ $COMP_CWORD -eq 1 || $command == help ]]; then
			words=$_fastreport_commands
		else
			words='<path>'
		fi
	fi
	if [[ $words == '<path>' ]]; then
		compopt -o default 2>/dev/null
	else
		mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
	fi
	return 0
}
complete -F _fastreport fastreport

package Uncontended::Server::Script;

# What can be told from the text of a pgbench script.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use re '/a';

use Exporter 'import';
use List::Util qw(any first uniq);

our @EXPORT_OK =
  qw(commands undefined_variables lifts_read_only session_state);

my $comment = qr{--[^\n]*|(/\*(?:[^*/]++|\*(?!/)|/(?!\*)|(?-1))*+\*/)};
my $string =
  qr/\b[Ee]'(?:[^'\\]++|\\.|'')*+'|'[^']*'|"[^"]*"|\$(\w*)\$.*?\$\g{-1}\$/s;

# The commands as pgbench numbers them: { line, code }.  The code has no
# comments, and its quoted text is emptied.
sub commands ($text)
{
	my ($line, $depth, $open, @commands) = (1, 0);

	while ($text =~
		/\G($comment|$string|\\[;:]|\\(?:\\\r?\n|[^\n])*|\w+|\s+|.)/gs)
	{
		my ($token, $at) = ($1, $line);

		$line += $token =~ tr/\n//;
		if ($token =~ m{\A(?:\s|--|/\*)})
		{
			$open->{code} .= ' ' if $open;
		}
		elsif ($token =~ /\A\\[ag]set\b/ && @commands)
		{
			$commands[-1]{code} .= " $token";
			undef $open;
		}
		elsif ($token =~ /\A\\[^;:]/)
		{
			push @commands, { line => $at, code => $token =~ s/--.*//gr };
			undef $open;
		}
		elsif ($token eq ';' && $depth <= 0)
		{
			undef $open;
		}
		else
		{
			push @commands, $open = { line => $at, code => '' } unless $open;
			$depth += ($token eq '(') - ($token eq ')');
			$open->{code} .= $token =~ /\A[Ee]?['"\$]./s ? "''" : $token;
		}
	}
	return @commands;
}

# The variables that scripts use and nothing sets, as { name, line }.  pgbench
# itself would send them as NULL in a prepared statement.
sub undefined_variables ($text, $all_scripts, @given)
{
	my %known = map { $_ => 1 } qw(scale client_id random_seed default_seed),
	  @given,
	  $all_scripts =~ /\\set(?:shell)?\s+([\w\x80-\xFF]+)/gai;
	my @stores = grep { $_->{code} =~ /\\[ag]set\b/ } commands($all_scripts);
	my @columns = uniq map { lc } $all_scripts =~ /(?<![:\w])(\w+)/g;
	my @missing;

	# Only the server knows the columns of a "*".
	return
	  if any { $_->{code} =~ /(?:select|returning|[.,])\s*\*|\Atable\b/i }
	  @stores;
	for my $prefix (uniq map { $_->{code} =~ /\\[ag]set *(\w*)/ } @stores)
	{
		$known{ $prefix . $_ } = 1 for @columns, $all_scripts =~ /"(\w+)"/g;
	}
	for my $command (commands($text))
	{
		# In brackets, a colon can also be a slice's.
		push @missing, map { +{ name => $_, line => $command->{line} } }
		  grep             { !$known{$_}++ }
		  $command->{code} =~ s/\[[^\]]*\]//gr =~
		  /(?<![:\\]):([A-Za-z_\x80-\xFF][\w\x80-\xFF]*)/ga;
	}
	return @missing;
}

# Whether it asks to write although its session is read-only.
sub lifts_read_only ($text)
{
	return $text =~ /transaction_read_only/i
	  || any { $_->{code} =~ /\bREAD\s+WRITE\b/i } commands($text);
}

# The first command whose effect outlives its transaction, if there is one.
sub session_state ($text)
{
	return first
	{
		$_->{code} =~
		  /\A(?:SET\s+(?!\s|LOCAL|TRANSACTION|CONSTRAINTS)|LISTEN\b|PREPARE\s+(?!\s|TRANSACTION))
		  | \bpg_(?:try_)?advisory_lock | \bWITH\s+HOLD\b | \bset_config\s*\(.*,\s*false\s*\)
		  | \ACREATE\s+TEMP(?!.*ON\s+COMMIT\s+DROP)/isx
	} commands($text);
}

1;

package Uncontended::Compare::Options;

# The command line of pgbench-compare, and the values that have a syntax.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename            qw(basename);
use List::Util                qw(any uniq);
use Text::ParseWords          qw(parse_line);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(read_text);
use Uncontended::Sys::Options
  qw(installation last_of number one_of path read_options);
use Uncontended::Sys::Secrets qw(holds_secret redact);

our @EXPORT_OK =
  qw(parse_options side setting settings workload_fields mix_parts);

# pgbench's flags that have no meaning here, and what to do instead.
my %instead = (
	't|transactions=s' => 'Runs last a time; give it with -T.',
	'h|host=s' => 'Give a connection string as --base or --test.',
	'p|port=s' => 'Give a connection string as --base or --test.',
	'C|connect' => 'For new sessions in each run, use --sessions cold.',
	'P|progress=s' => 'Leave it out; each round prints a dot.');

# The numbers that a workload takes: the least of each, and whether it is whole.
my %numbers = (
	rate => [0.01],
	'latency-limit' => [0.001],
	'max-tries' => [ 0, 1 ],
	jobs => [ 1, 1 ],
	'flush-delay' => [0]);

# A comma in these is part of the value.
my $takes_a_list =
  qr/\A(?:datestyle|search_path|temp_tablespaces|createrole_self_grant
  |\w+_libraries|unix_socket_directories|listen_addresses|synchronous_standby_names
  |synchronized_standby_slots|wal_consistency_checking|debug_io_direct|backtrace_functions
  |restrict_nonsystem_relation_kind|log_connections|log_destination|log_line_prefix
  |ssl_groups|plpgsql\.extra_\w+|pgaudit\.log)\z/xi;

sub parse_options (@args)
{
	my ($options, $stray) = read_options(
		[
			qw(base=s test=s vary=s client=s workload=s@ setup=s@ set=s@ set-base=s@
			  set-test=s@ rounds=s sessions=s data-dir=s wal-dir=s allow-writes
			  from=s config=s flush-delay=s beside=s@ out=s resume=s fail-below=s
			  file|f=s@ builtin|b=s@ define|D=s@ clients|c=s protocol|M=s scale|s=s
			  time|T=s rate|R=s latency-limit|L=s max-tries=s username|U=s dbname|d=s
			  jobs|j=s select-only|S skip-some-updates|N no-vacuum|n help),
			keys %instead
		],

		# Getopt::Long would cut -Dname=value at its "=".
		map { /\A-D(.+)/s ? ('-D', $1) : $_ } @args);

	fail(
		'"' . redact($stray) . '" is not an option',
		'Quote values that hold spaces; see --help.') if defined $stray;
	for my $flag (sort keys %instead)
	{
		my $letter = substr $flag, 0, 1;

		fail("pgbench's -$letter has no meaning here", $instead{$flag})
		  if defined $options->{$letter};
	}
	push @{ $options->{builtin} }, 'select-only'
	  if delete $options->{'select-only'};
	push @{ $options->{builtin} }, 'simple-update'
	  if delete $options->{'skip-some-updates'};

	# In pgbench, --client is the number of clients.
	$options->{clients} = last_of(
		'--clients',
		$options->{clients} // (),
		delete $options->{client})
	  if ($options->{client} // '') =~ /\A[\d,]+\z/ && !-d $options->{client};
	for my $name (qw(base test client dbname username set set-base set-test))
	{
		fail(
			"--$name holds a password or another secret, which would be saved with the results",
			'Put it in ~/.pgpass, in PGPASSWORD or in a service file.')
		  if any { holds_secret($_) } map { ref ? @$_ : $_ } $options->{$name}
		  // ();
	}
	return $options;
}

# { prefix } or { conninfo }.
sub side ($option, $text)
{
	fail("--$option is missing",
		'Name an installation or give a connection string; see --help.')
	  unless length $text;
	return -d $text || $text !~ m{\A\s*(?:\w+\s*=|postgres(?:ql)?://)}
	  ? { prefix => installation($option, $text) }
	  : { conninfo => $text };
}

# "name=a,b" becomes [name, a, b].  Quotes keep a comma inside one value, and
# only they make a sweep of a setting that takes a list.
sub setting ($option, $text)
{
	my ($name, $list) = $text =~ /\A\s*([a-z_][\w.]*)\s*=\s*([^\n]*)\z/ai;
	my @values =
		!length $list                                        ? ('')
	  : $name =~ $takes_a_list && $list !~ /\A(?:'|"[^"]*,)/ ? $list
	  :   parse_line('\s*,\s*', 0, $list);

	fail("--$option is \"$text\"",
		"Write name=value, or name='a,b' for a value with a comma.")
	  if !defined $name
	  || !@values
	  || (any { !defined } @values)
	  || @values > 1 && $option ne 'set';
	return [ lc $name, @values ];
}

# Of [name, value...] lists, the last for each name, in their order.
sub last_for_each ($flag, @lists)
{
	my %given;

	push @{ $given{ $_->[0] } }, $_ for @lists;
	return
	  map { last_of("$flag $_", @{ $given{$_} }) }
	  uniq map { $_->[0] } @lists;
}

sub settings ($options, $option)
{
	return last_for_each("--$option",
		map { setting($option, $_) } @{ $options->{$option} // [] });
}

sub define ($text)
{
	my @pair = $text =~ /\A([A-Za-z_\x80-\xFF][\w\x80-\xFF]*)=(.+)\z/as
	  or fail("-D is \"$text\"", 'Write name=value.');

	return \@pair;
}

# NAME@N as its two parts.  A file's own name can hold an "@".
sub counted ($option, $text, $least)
{
	my ($name, $count) =
	  -f $text || $text !~ /\A(.*)@([^@\/]*)\z/s ? ($text, 1) : ($1, $2);

	return ($name, number("$option ${name}\@N", $count, $least, 1));
}

# FILE@N, with N as this field.
sub counted_file ($option, $text, $field, $least)
{
	my ($name, $count) = counted($option, $text, $least);
	my $file = path($option, $name);

	return {
		name => basename($name),
		file => $file,
		script => read_text($file),
		$field => $count
	};
}

# As in pgbench, the start of a name is enough.
sub builtin_part ($text)
{
	my ($name, $weight) = counted('builtin', $text, 0);
	my @known = qw(tpcb-like simple-update select-only);
	my @found = grep { index($_, $name) == 0 } @known;

	fail("-b is \"$name\"",
		'Give one of ' . join(', ', @known) . '; ours go with --workload.')
	  if @found != 1;
	return { name => $found[0], builtin => $found[0], weight => $weight };
}

sub mix_parts ($options)
{
	return (map { counted_file('file', $_, weight => 0) }
		  @{ $options->{file} // [] }),
	  map { builtin_part($_) } @{ $options->{builtin} // [] };
}

# The fields of every workload that the user's options replace.
sub workload_fields ($options)
{
	my ($protocol, $defines, $beside, $setups) =
	  @$options{qw(protocol define beside setup)};
	my %fields =
	  map { tr/-/_/r => number($_, $options->{$_}, @{ $numbers{$_} }) }
	  grep { defined $options->{$_} } keys %numbers;

	$fields{protocol} =
	  one_of('protocol', $protocol, qw(simple extended prepared))
	  if defined $protocol;
	$fields{defines} =
	  { map { @$_ } last_for_each('-D', map { define($_) } @$defines) }
	  if $defines;
	$fields{beside} =
	  [ map { counted_file('beside', $_, sessions => 1) } @$beside ]
	  if $beside;
	$fields{setup_files} = [ map { path('setup', $_) } @$setups ] if $setups;
	return %fields;
}

1;

package Uncontended::Compare::Workload;

# What to run: a built-in workload, or a user's pgbench script.
#
# A workload is plain data, so that it can be saved with the results:
#   name      as the reports show it
#   script    a pgbench script's text, or
#   builtin   the name of one of pgbench's own
#   protocol  simple, extended or prepared
#   clients   how many, unless the user says
#   tables    true if it needs "pgbench -i"
#   setup     SQL to run once
#   reset     SQL that puts the data back after a run
#   writes    true if it is known to change the database
#   keeps_changes  true if nothing undoes what it writes

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Basename            qw(dirname);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(read_text);

my $dir = dirname(__FILE__) . '/../../../workloads';

my %select_only = (builtin => 'select-only', tables => 1, clients => 8);
my %bulk = (protocol => 'prepared', clients => 1, writes => 1);
my %built_in = (
	(   map {
			("wal-$_" =>
				  { protocol => 'prepared', clients => 4, writes => 1 })
		} qw(1k 8k 64k 1m)),
	'select-only' => {%select_only},
	'select-only-extended' => { %select_only, protocol => 'extended' },
	'select-only-prepared' => { %select_only, protocol => 'prepared' },
	'many-clients' =>
	  { %select_only, protocol => 'prepared', clients => 1000 },
	'pipeline' => {
		script => "\\startpipeline\n"
		  . "SELECT 1;\n" x 100
		  . "\\endpipeline\n",
		protocol => 'prepared',
		clients => 1,
	},
	'tpcb-like' => {
		builtin => 'tpcb-like',
		tables => 1,
		writes => 1,
		clients => 8,
		reset => 'TRUNCATE pgbench_history;
			VACUUM pgbench_accounts, pgbench_branches, pgbench_tellers',
	},
	'wide-insert' => { %bulk, reset => 'TRUNCATE compare_wide' },
	'copy' => { %bulk, reset => 'TRUNCATE compare_copy' },
	'create-index' => {%bulk});

sub built_in_names ()
{
	my @names = sort keys %built_in;
	return @names;
}

# FILE.sql, with FILE.setup.sql and FILE.reset.sql if they are there.
sub read_scripts ($file)
{
	my $stem = $file =~ s{\.[^./]*\z}{}r;

	return script => read_text($file),
	  map { $_ => read_text("$stem.$_.sql") }
	  grep { -f "$stem.$_.sql" } qw(setup reset);
}

# $setup replaces the set-up SQL of a user's script.
sub find ($class, $name, $setup = undef)
{
	if (my $known = $built_in{$name})
	{
		return $class->new(
			name => $name,
			%$known,
			-f "$dir/$name.sql" ? read_scripts("$dir/$name.sql") : ());
	}
	fail(
		"\"$name\" is neither a file nor a built-in workload",
		'The built-in ones are ' . join(', ', built_in_names()) . '.'
	) unless -f $name;

	my %scripts = read_scripts($name);
	$scripts{setup} = $setup if defined $setup;
	return $class->new(
		name => $name =~ s{.*/}{}sr,
		clients => 8,
		reset => 'VACUUM',
		keeps_changes => $scripts{reset} ? 0 : 1,
		%scripts,
		tables => !$scripts{setup}
		  && $scripts{script} =~ /\bpgbench_\w/ ? 1 : 0);
}

sub new ($class, %fields)
{
	return bless { protocol => 'simple', %fields }, $class;
}

sub TO_JSON ($self)
{
	return {%$self};
}

# pgbench's errors name the copy, so it bears the script's name.  A weight
# follows, or an "@" in that name would begin one.
sub pgbench_options ($self, $scratch)
{
	my $copy = 'copy of ' . substr $self->{name}, 0, 60;

	return "--protocol=$self->{protocol}",
	  $self->{builtin}
	  ? "--builtin=$self->{builtin}"
	  : '--file=' . $scratch->file($copy, $self->{script}) . '@1';
}

1;

package Uncontended::Compare::Plan;

# From the command line to a plan: plain data that says all that will be run.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                qw(any uniq);
use Text::ParseWords          qw(parse_line);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(read_text user_path);
use Uncontended::Sys::Options qw(installation number one_of read_options);
use Uncontended::Compare::Workload;

our @EXPORT_OK = qw(parse_options make_plan);

my @default_workloads =
  qw(wal-1k wal-8k wal-64k wal-1m select-only tpcb-like);

sub parse_options (@args)
{
	my ($options, $stray) = read_options(
		[
			qw(base=s test=s vary=s client=s workload=s@ setup=s protocol=s
			  clients=s set=s@ set-base=s@ set-test=s@ rounds=s time=s scale=s
			  data-dir=s wal-dir=s allow-writes out=s resume=s fail-below=s help)
		],
		@args);

	fail("\"$stray\" is not an option",
		'Quote values that hold spaces; see --help.')
	  if defined $stray;
	return $options;
}

# { prefix } or { conninfo }.
sub side ($option, $text)
{
	fail("--$option is missing",
		'Name an installation or give a connection string; see --help.')
	  unless length $text;
	return { prefix => installation($option, $text) }
	  if -d $text || $text !~ m{\A\s*(?:\w+\s*=|postgres(?:ql)?://)};

	fail("--$option holds a password, which would be saved with the results",
		'Put it in ~/.pgpass or in PGPASSWORD.')
	  if $text =~ m{\bpassword\s*=|://[^/@]*:[^/@]*@};
	return { conninfo => $text };
}

# "name=a,b" becomes [name, a, b].  Quotes keep a comma inside one value.
sub setting ($option, $text)
{
	my ($name, $list) = $text =~ /\A\s*([a-z_][\w.]*)\s*=\s*([^\n]*)\z/ai;
	my @values = length $list ? parse_line('\s*,\s*', 0, $list) : ('');

	fail("--$option is \"$text\"",
		"Write name=value, or name='a,b' for a value with a comma.")
	  if !defined $name
	  || !@values
	  || (any { !defined } @values)
	  || @values > 1 && $option ne 'set';
	return [ lc $name, @values ];
}

# Every combination of the values, as hashes.
sub combinations (@settings)
{
	my @all = ({});

	for my $setting (@settings)
	{
		my ($name, @values) = @$setting;
		my @longer;

		for my $so_far (@all)
		{
			push @longer, map { +{ %$so_far, $name => $_ } } uniq @values;
		}
		@all = @longer;
	}
	return @all;
}

sub workloads ($options, $plan)
{
	my @names = uniq @{
		$options->{workload} // (
			$plan->{vary} eq 'sysbench'
			? ['select-only-prepared']
			: \@default_workloads)
	};
	my %workloads;

	for my $name (@names)
	{
		my $workload = Uncontended::Compare::Workload->find($name,
			defined $options->{setup} ? read_text($options->{setup}) : undef);

		fail("two workloads are called $workload->{name}", 'Rename one file.')
		  if $workloads{ $workload->{name} };
		fail("sysbench has nothing like $name",
			'Use select-only or select-only-prepared.')
		  if $plan->{vary} eq 'sysbench'
		  && $name !~ /\Aselect-only(?:-prepared)?\z/;
		$workload->{protocol} =
		  one_of('protocol', $options->{protocol},
			qw(simple extended prepared))
		  if defined $options->{protocol};
		$workloads{ $workload->{name} } = $workload;
		push @{ $plan->{workloads} }, $workload;
	}
	return;
}

sub cells ($options, $plan)
{
	my @sweeps = map { setting('set', $_) } @{ $options->{set} // [] };
	my @clients = uniq map { number('clients', $_, 1, 1) } split /\s*,\s*/,
	  $options->{clients} // '';
	my $both_ours = $plan->{base}{prefix} && $plan->{test}{prefix};
	my @cells;

	for my $workload (@{ $plan->{workloads} })
	{
		my @buffers =
			!$options->{workload}
		  && $both_ours
		  && $workload->{name} =~ /\Awal-/
		  && !(any { $_->[0] eq 'wal_buffers' } @sweeps)
		  ? [qw(wal_buffers 128kB 16MB)]
		  : ();

		for my $settings (combinations(@buffers, @sweeps))
		{
			push @cells, map {
				+{
					workload => $workload->{name},
					settings => $settings,
					clients => $_,
					runs => []
				}
			} @clients ? @clients : $workload->{clients};
		}
	}
	return \@cells;
}

# Returns the plan and its cells, each one workload, setting and client count.
sub make_plan ($options)
{
	my %plan = (
		vary => one_of(
			'vary',
			$options->{vary} // 'server',
			qw(server pgbench both sysbench)),
		rounds => number('rounds', $options->{rounds} // 10, 2, 1),
		time => number('time', $options->{time} // 1, 0.1),
		scale => number('scale', $options->{scale} // 10, 1, 1),
		allow_writes => $options->{'allow-writes'} // 0,
		base => side('base', $options->{base}));

	$plan{test} =
	  $plan{vary} eq 'sysbench'
	  ? { %{ $plan{base} } }
	  : side('test', $options->{test});
	fail("--vary $plan{vary} needs the pgbench of an installation as --test",
		'Name a folder there, not a connection string.')
	  if $plan{vary} =~ /\A(?:pgbench|both)\z/ && !$plan{test}{prefix};

	for my $side (qw(base test))
	{
		$plan{$side}{settings} = { map { @{ setting("set-$side", $_) } }
			  @{ $options->{"set-$side"} // [] } };
		fail("--set-$side needs two servers, and --vary $plan{vary} has one",
			'Use --set.')
		  if %{ $plan{$side}{settings} }
		  && $plan{vary} =~ /\A(?:pgbench|sysbench)\z/;
	}
	$plan{client} = installation('client', $options->{client})
	  if defined $options->{client};
	$plan{tr/-/_/r} = user_path($options->{$_})
	  for grep { defined $options->{$_} } qw(data-dir wal-dir);

	workloads($options, \%plan);
	return (\%plan, cells($options, \%plan));
}

1;

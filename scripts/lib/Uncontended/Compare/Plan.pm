package Uncontended::Compare::Plan;

# From the options to a plan: plain data that says all that will be run.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(any uniq);
use Uncontended::Compare::Options
  qw(mix_parts parse_options setting settings side workload_fields);
use Uncontended::Compare::Workload;
use Uncontended::Server::Config qw(read_config);
use Uncontended::Server::Origin qw(check_origin origin_config);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Options   qw(installation number one_of path);

our @EXPORT_OK = qw(parse_options make_plan server_sides);

my @default_workloads =
  qw(orm queue notify listeners hot-row insert wal-1m select-only tpcb-like);

# The sides that have a server of their own.
sub server_sides ($plan)
{
	return $plan->{vary} =~ /\A(?:pgbench|sysbench)\z/
	  ? 'base'
	  : qw(base test);
}

sub running_sides ($plan)
{
	return grep { !$plan->{$_}{prefix} } qw(base test);
}

sub is_default ($options)
{
	return !any { $options->{$_} } qw(workload file builtin);
}

# Every combination of these [name, value...] lists, as hashes.
sub combinations (@settings)
{
	my ($name, @values) = @{ pop @settings // return {} };

	return map {
		my $others = $_;
		map { +{ %$others, $name => $_ } } uniq @values
	} combinations(@settings);
}

sub workloads ($options, $plan)
{
	my $for_sysbench = $plan->{vary} eq 'sysbench';
	my @names =
		!is_default($options) ? uniq @{ $options->{workload} // [] }
	  : $for_sysbench         ? 'select-only-prepared'
	  :                         @default_workloads;
	my @parts = mix_parts($options);
	my @workloads = (
		(map { Uncontended::Compare::Workload->find($_) } @names),
		@parts ? Uncontended::Compare::Workload->mix(@parts) : ());
	my (%chosen, %seen) = workload_fields($options);

	for my $workload (@workloads)
	{
		fail("two workloads are called $workload->{name}", 'Rename one file.')
		  if $seen{ $workload->{name} }++;
		fail(
			"sysbench has nothing like $workload->{name} with these options",
			'Use select-only or select-only-prepared, without -R or -L.')
		  if $for_sysbench
		  && ( $workload->{name} !~ /\Aselect-only(?:-prepared)?\z/
			|| $chosen{rate}
			|| $chosen{latency_limit});

		# Both sides must be alike, and only our own clusters can have these.
		delete @$workload{qw(settings selection_sweep flush_delay)}
		  if running_sides($plan);
		@$workload{ keys %chosen } = values %chosen;
		$workload->read_files->check;
	}
	return \@workloads;
}

sub cells ($options, $plan)
{
	my @sweeps = settings($options, 'set');
	my @clients = uniq map { number('clients', $_, 1, 1) } split /\s*,\s*/,
	  $options->{clients} // '';
	my %is_swept = map { $_->[0] => 1 } @sweeps;
	my @cells;

	for my $workload (@{ $plan->{workloads} })
	{
		my %usual = %{ $workload->{settings} // {} };
		my @usual = map { [ $_, $usual{$_} ] } sort keys %usual;

		push @usual, setting('set', $workload->{selection_sweep})
		  if $workload->{selection_sweep} && is_default($options);
		for my $settings (
			combinations((grep { !$is_swept{ $_->[0] } } @usual), @sweeps))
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

sub add_sides ($plan, $options)
{
	my @servers = server_sides($plan);

	$plan->{base} = side('base', $options->{base});
	$plan->{test} =
	  $plan->{vary} eq 'sysbench'
	  ? { %{ $plan->{base} } }
	  : side('test', $options->{test});
	fail(
		"--vary $plan->{vary} needs the pgbench of an installation as --test",
		'Name a folder there, not a connection string.'
	) if $plan->{vary} =~ /\A(?:pgbench|both)\z/ && !$plan->{test}{prefix};

	for my $side (qw(base test))
	{
		$plan->{$side}{settings} =
		  { map { @$_ } settings($options, "set-$side") };
		fail(
			"--set-$side needs two servers, and --vary $plan->{vary} has one",
			'Use --set.') if %{ $plan->{$side}{settings} } && @servers == 1;
	}
	for my $side (running_sides($plan))
	{
		fail(
			"--$_ is for clusters that we start, and the $side side is a running server",
			"Name an installation as --$side, or leave --$_ out."
		) for grep { $options->{$_} } qw(from config flush-delay);
	}
	return;
}

# Returns the plan and its cells, each one workload, setting and client count.
sub make_plan ($options)
{
	my %plan = (
		vary => one_of(
			'vary',
			$options->{vary} // 'server',
			qw(server pgbench both sysbench)),
		rounds => number(
			'rounds', $options->{rounds} // (is_default($options) ? 6 : 10),
			2, 1),
		time => number('time', $options->{time} // 1, 0.1),
		scale => number('scale', $options->{scale} // 10, 1, 1),
		scale_is_given => defined $options->{scale} ? 1 : 0,
		allow_writes => $options->{'allow-writes'} // 0);

	$plan{sessions} = one_of(
		'sessions',
		$options->{sessions} // ($plan{vary} eq 'sysbench' ? 'cold' : 'warm'),
		$plan{vary} eq 'sysbench' ? () : 'warm',
		'cold');
	add_sides(\%plan, $options);
	$plan{client} = installation('client', $options->{client})
	  if defined $options->{client};
	$plan{tr/-/_/r} = path($_, $options->{$_})
	  for grep { defined $options->{$_} } qw(data-dir wal-dir from config);
	for my $name (grep { defined $options->{$_} } qw(dbname username))
	{
		fail("--$name is empty", 'Give it a name.')
		  unless length $options->{$name};
		$plan{$name} = $options->{$name};
	}
	check_origin($plan{from}, $plan{$_}{prefix})
	  for $plan{from} ? qw(base test) : ();
	$plan{config} //= origin_config($plan{from}) if $plan{from};
	read_config($plan{config}) if $plan{config};

	$plan{workloads} = workloads($options, \%plan);
	return (\%plan, cells($options, \%plan));
}

1;

package Uncontended::Compare::Plan;

# From the options to a plan: plain data that says all that will be run.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                    qw(any uniq);
use Uncontended::Compare::BuiltIn qw(default_workloads);
use Uncontended::Compare::Options
  qw(beside_group builtin_part define read_command_line script_part setting side);
use Uncontended::Compare::Workload qw(setup_from);
use Uncontended::Server::Config    qw(read_config);
use Uncontended::Server::Origin    qw(check_origin);
use Uncontended::Sys::Command      qw(fail);
use Uncontended::Sys::Options      qw(installation number one_of path);

our @EXPORT_OK = qw(parse_options make_plan has_one_server);

sub parse_options (@args)
{
	return read_command_line(@args);
}

sub has_one_server ($plan)
{
	return $plan->{vary} eq 'pgbench' || $plan->{vary} eq 'sysbench';
}

sub running_sides ($plan)
{
	return grep { !$plan->{$_}{prefix} } qw(base test);
}

sub is_default ($options)
{
	return !any { $options->{$_} } qw(workload file builtin);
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

# The fields of every workload that the user's options replace.
sub chosen_fields ($options)
{
	my %read = (
		protocol => sub ($text) {
			one_of('protocol', $text, qw(simple extended prepared));
		},
		rate => sub ($text) { number('rate', $text, 0.01) },
		'latency-limit' =>
		  sub ($text) { number('latency-limit', $text, 0.001) },
		'max-tries' => sub ($text) { number('max-tries', $text, 0, 1) },
		jobs => sub ($text) { number('jobs', $text, 1, 1) },
		'flush-delay' => sub ($text) { number('flush-delay', $text, 0) });
	my %fields = map { tr/-/_/r => $read{$_}->($options->{$_}) }
	  grep { defined $options->{$_} } keys %read;

	$fields{defines} = { map { define($_) } @{ $options->{define} } }
	  if $options->{define};
	$fields{beside} = [ map { beside_group($_) } @{ $options->{beside} } ]
	  if $options->{beside};
	$fields{setup_file} = setup_from(path('setup', $options->{setup}))->{file}
	  if defined $options->{setup};
	return %fields;
}

sub workloads ($options, $plan)
{
	my $for_sysbench = $plan->{vary} eq 'sysbench';
	my @names =
		!is_default($options) ? uniq @{ $options->{workload} // [] }
	  : $for_sysbench         ? 'select-only-prepared'
	  :                         default_workloads();
	my @parts = (
		(map { script_part($_) } @{ $options->{file} // [] }),
		map { builtin_part($_) } @{ $options->{builtin} // [] });
	my @workloads = (
		(map { Uncontended::Compare::Workload->find($_) } @names),
		@parts ? Uncontended::Compare::Workload->mix(@parts) : ());
	my (%chosen, %seen) = chosen_fields($options);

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
		delete @$workload{qw(settings flush_delay)} if running_sides($plan);
		@$workload{ keys %chosen } = values %chosen;
		$workload->read_files->check;
	}
	return \@workloads;
}

sub cells ($options, $plan)
{
	my @sweeps = map { setting('set', $_) } @{ $options->{set} // [] };
	my @clients = uniq map { number('clients', $_, 1, 1) } split /\s*,\s*/,
	  $options->{clients} // '';
	my @cells;

	for my $workload (@{ $plan->{workloads} })
	{
		my %usual = %{ $workload->{settings} // {} };
		my @usual = map { [ $_, $usual{$_} ] } sort keys %usual;

		push @usual, [qw(wal_buffers 128kB 16MB)]
		  if is_default($options)
		  && !running_sides($plan)
		  && $workload->{name} =~ /\Awal-/;
		my %swept = map { $_->[0] => $_ } @usual, @sweeps;

		for my $settings (
			combinations(@swept{ uniq map { $_->[0] } @usual, @sweeps }))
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
		$plan->{$side}{settings} = { map { @{ setting("set-$side", $_) } }
			  @{ $options->{"set-$side"} // [] } };
		fail(
			"--set-$side needs two servers, and --vary $plan->{vary} has one",
			'Use --set.'
		) if %{ $plan->{$side}{settings} } && has_one_server($plan);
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
	read_config($plan{config}) if $plan{config};
	check_origin($plan{from}, $plan{$_}{prefix})
	  for $plan{from} ? qw(base test) : ();

	$plan{workloads} = workloads($options, \%plan);
	return (\%plan, cells($options, \%plan));
}

1;

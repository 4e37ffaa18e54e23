package Uncontended::Compare::Rig;

# The two sides of a comparison: for each, a server and a driver.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Basename              qw(dirname);
use List::Util                  qw(max uniq);
use Uncontended::Compare::Stats qw(percentile);
use Uncontended::Server::Cluster;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Server::Pgbench;
use Uncontended::Sys::Run qw(find_program run);
use Uncontended::Sys::Scratch;
use Uncontended::Server::Running;
use Uncontended::Server::Sysbench;

my $MB = 1024 * 1024;

# The most WAL that one run may write.  Our clusters keep a little more than
# this in recycled segments, because a new segment is several times slower to
# fill, and the faster side of a timed run would meet more of them.
sub WAL_BUDGET () { return 1024 * $MB }
my $wal_pool = 1200 * $MB;

# The connection variables that the user set, before they are cleared.
my %credentials =
  map { $_ => $ENV{$_} } grep { /\APG(?:PASS|SSL|SERVICEFILE)/ } keys %ENV;

sub new ($class, $plan, $cells)
{
	my $self = bless {
		plan => $plan,
		most_clients => max(map { $_->{clients} } @$cells),
		scratch => Uncontended::Sys::Scratch->new,
	}, $class;
	my $one_server = $plan->{vary} =~ /\A(?:pgbench|sysbench)\z/;
	my @sides = $one_server ? 'base' : qw(base test);

	$self->check_open_files;
	$self->choose_drivers;
	$self->make_room(scalar grep { $plan->{$_}{prefix} } @sides);
	$self->{servers}{$_} = $self->open_server($_) for @sides;
	$self->{servers}{test} //= $self->{servers}{base};
	return $self;
}

sub server ($self, $side)
{
	return $self->{servers}{$side};
}

sub servers ($self)
{
	return uniq map { $self->server($_) } qw(base test);
}

sub check_open_files ($self)
{
	my $limit = run([ 'sh', '-c', 'ulimit -Hn' ]) =~ s/\s+//r;
	my $needed = $self->{most_clients} + 50;

	fail(
		"$self->{most_clients} clients need $needed open files, and the limit is $limit",
		'Raise the hard limit ("ulimit -Hn"), or use fewer clients.'
	) if $limit =~ /\A\d+\z/ && $limit < $needed;
	return;
}

sub choose_drivers ($self)
{
	my $plan = $self->{plan};
	my $on_path = find_program('pgbench');
	my $client = $plan->{client} // $plan->{base}{prefix}
	  // ($plan->{vary} eq 'server' ? $plan->{test}{prefix} : undef)
	  // ($on_path && dirname(dirname($on_path)))
	  // fail('there is no pgbench to run',
		'Name an installation with --client.');

	$self->{client} = $client;
	$self->{drivers} = {
		base => Uncontended::Server::Pgbench->new($client, $plan->{scale}),
		test => $plan->{vary} eq 'sysbench'
		? Uncontended::Server::Sysbench->new($client, $plan->{scale})
		: Uncontended::Server::Pgbench->new(
			$plan->{vary} eq 'server' ? $client : $plan->{test}{prefix},
			$plan->{scale})
	};
	return;
}

# Choose folders with space for this many clusters.  WAL goes on tmpfs if it
# fits there, so that the disk's speed does not hide the server's.
sub make_room ($self, $clusters)
{
	my $plan = $self->{plan};
	my $wal = $clusters * ($wal_pool + 200 * $MB);
	my $data = $clusters * ($plan->{scale} * 20 + 200) * $MB;

	return unless $clusters;
	$plan->{data_dir} //= '/var/tmp';
	$plan->{wal_dir} //=
	  Uncontended::Sys::Scratch::free_space('/dev/shm') > 2 * $wal
	  ? '/dev/shm'
	  : $plan->{data_dir};

	my %needed = ($plan->{data_dir} => $data);
	$needed{ $plan->{wal_dir} } += $wal;
	for my $dir (sort keys %needed)
	{
		my $free = Uncontended::Sys::Scratch::free_space($dir);

		fail(
			sprintf(
				'%s has %d MB free, and the clusters need %d MB',
				$dir,
				$free / $MB,
				$needed{$dir} / $MB),
			'Name another folder with --data-dir or --wal-dir.'
		) if $free < $needed{$dir};
	}
	$self->{$_} = Uncontended::Sys::Scratch->new($plan->{"${_}_dir"})
	  for qw(wal data);
	return;
}

sub open_server ($self, $side)
{
	my $plan = $self->{plan};

	return Uncontended::Server::Cluster->new(
		name => $side,
		prefix => $plan->{$side}{prefix},
		scratch => $self->{data},
		wal => $self->{wal},
		sockets => $self->{scratch}) if $plan->{$side}{prefix};

	for my $workload (@{ $plan->{workloads} })
	{
		fail(
			"workload $workload->{name} would change the $side server, which is not ours",
			'Add --allow-writes if that database may be overwritten.')
		  if ($workload->{writes} || $workload->{setup})
		  && !$plan->{allow_writes};
	}

	my $server = Uncontended::Server::Running->new(
		prefix => $self->{client},
		conninfo => $plan->{$side}{conninfo},
		env => {%credentials});
	my $free = $server->sql(
		q{SELECT current_setting('max_connections')::int - count(*)
		         - current_setting('superuser_reserved_connections')::int
		  FROM pg_stat_activity WHERE backend_type = 'client backend'});

	fail(
		"the $side server has $free free connections, and we need $self->{most_clients}",
		'Raise its max_connections, or use fewer clients.'
	) if $free < $self->{most_clients};
	return $server;
}

sub may_write ($self, $server)
{
	return $server->is_ours || $self->{plan}{allow_writes};
}

sub cluster_defaults ($self)
{
	return (
		max_connections => max(100, $self->{most_clients} + 20),
		shared_buffers => '512MB',
		min_wal_size => $wal_pool / $MB . 'MB',
		max_wal_size => '8GB',
		checkpoint_timeout => '1h',
		autovacuum => 'off');
}

# Bring both servers to these settings.  Someone else's server only gets them
# for our own sessions.
sub configure ($self, $settings)
{
	for my $side (qw(test base))
	{
		my $server = $self->server($side);
		my %wanted = (%$settings, %{ $self->{plan}{$side}{settings} });

		$wanted{default_transaction_read_only} = 'on'
		  unless $self->may_write($server);
		if ($server->is_ours)
		{
			$server->start($self->cluster_defaults,
				%wanted{ sort keys %wanted });
			next;
		}
		$server->{env}{PGOPTIONS} = join ' ',
		  map { "-c $_=" . $wanted{$_} =~ s/([\\\s])/\\$1/gr }
		  sort keys %wanted;

		# libpq drops PGOPTIONS if a connection string or service has its own.
		$server->{env}{PGOPTIONS} .= ' -c pgbench_compare.options=on';
		fail(
			"the $side server's connection has its own \"options\", which hide ours",
			'Take them out, and give them with --set or --set-' . "$side.")
		  unless $server->sql(
			"SELECT current_setting('pgbench_compare.options', true)");
	}
	return;
}

sub set_up ($self, $workload)
{
	for my $side (qw(base test))
	{
		my $server = $self->server($side);

		next unless $self->may_write($server);
		$self->{drivers}{$side}->create_tables($server, $workload);
		$server->sql($workload->{setup})
		  if $workload->{setup} && !$server->{set_up}{ $workload->{setup} }++;
		$self->settle($side, $workload);
	}
	return;
}

# Put the data back and write everything out, so that the next run starts from
# the same state and this server is quiet while the other one works.
sub settle ($self, $side, $workload)
{
	my $server = $self->server($side);

	$server->sql(($workload->{reset} // '') . "\n; CHECKPOINT")
	  if $self->may_write($server);
	return;
}

# Give our clusters their recycled segments.  False if none lacked them.
sub fill_wal_pools ($self)
{
	my @lacking = grep { $_->is_ours && !$_->{has_pool}++ } $self->servers;

	# Segments take turns.  The memory that a machine hands out first can be
	# slower than the rest, and must not all go to one side.
	for my $turn (1 .. $wal_pool / (16 * $MB))
	{
		$_->sql(
			q{SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()})
		  for $turn % 2 ? @lacking : reverse @lacking;
	}
	$_->sql('CHECKPOINT') for @lacking;
	return scalar @lacking;
}

# One run on one side; see Uncontended::Server::Pgbench::drive.  Adds the WAL written
# and, where we can know it, the server's CPU time.
sub drive ($self, $side, $workload, $clients, $size)
{
	my $server = $self->server($side);
	my $wal_before = $server->wal_position;
	my $cpu_before = $server->cpu_seconds;
	my $run = $self->{drivers}{$side}
	  ->drive($server, $workload, $clients, $size, $self->{scratch});
	my $cpu_after = $server->cpu_seconds;
	my @ms = @{ delete $run->{latencies} // [] };

	$run->{"p${_}_ms"} = percentile($_, @ms) for @ms ? (50, 99) : ();
	$run->{server_cpu_s} = $cpu_after - $cpu_before
	  if defined $cpu_before && defined $cpu_after;
	$run->{wal_bytes} = $server->wal_position - $wal_before;
	$self->settle($side, $workload) if $run->{wal_bytes};
	return $run;
}

# Servers first: their WAL and sockets must outlive them.
sub DESTROY ($self)
{
	delete $self->{$_} for qw(servers data wal scratch);
	return;
}

1;

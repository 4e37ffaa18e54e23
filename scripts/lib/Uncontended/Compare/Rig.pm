package Uncontended::Compare::Rig;

# The two sides for one workload: for each, a server with its data, and a driver.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Basename qw(dirname);
use List::Util     qw(all max min sum0 uniq);
use Time::HiRes    qw(sleep);
use Uncontended::Compare::Data;
use Uncontended::Compare::Guest
  qw(check_capacity check_writes give_settings visit);
use Uncontended::Compare::Pairs qw(in_turn);
use Uncontended::Compare::Plan  qw(server_sides);
use Uncontended::Compare::Room
  qw(WAL_POOL WAL_POOL_LIMIT check_open_files choose_folders);
use Uncontended::Compare::SetUp;
use Uncontended::Server::Beside;
use Uncontended::Server::Cluster;
use Uncontended::Server::FlushDelay qw(delay_flushes);
use Uncontended::Server::Pgbench;
use Uncontended::Server::Sysbench;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Run     qw(find_program);
use Uncontended::Sys::Scratch;

my @defaults = (
	shared_buffers => '512MB',
	min_wal_size => WAL_POOL / 1024**2 . 'MB',
	max_wal_size => '8GB',
	checkpoint_timeout => '1h',
	autovacuum => 'off');

# What can be known to fail before anything is started.  Returns the folders
# for the data and the WAL, if a side is ours.
sub check ($plan, $workload, $clients)
{
	my @ours = grep { $plan->{$_}{prefix} } server_sides($plan);

	check_open_files(max($clients, 2 * $workload->sessions_beside));
	check_writes($_, $workload)
	  for grep { !$plan->{$_}{prefix} && !$plan->{allow_writes} }
	  server_sides($plan);
	return @ours ? choose_folders($plan, $workload, scalar @ours) : ();
}

# $clients is the most that any cell will have.
sub new ($class, $plan, $workload, $clients)
{
	my $self = bless {
		plan => $plan,
		workload => $workload,
		sessions => $clients + $workload->sessions_beside,
		scratch => Uncontended::Sys::Scratch->new,
	}, $class;

	@$self{qw(data_dir wal_dir)} = check($plan, $workload, $clients);
	$self->{$_} = Uncontended::Sys::Scratch->new($self->{"${_}_dir"})
	  for $self->{data_dir} ? qw(wal data) : ();
	$self->choose_drivers;
	$self->{setup} = Uncontended::Compare::SetUp->new(
		$plan, $workload,
		$plan->{base}{prefix} // $self->{client},
		$self->{data} // $self->{scratch});
	$self->{servers}{$_} = $self->open_server($_) for server_sides($plan);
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

sub is_cold ($self)
{
	return $self->{plan}{sessions} eq 'cold';
}

sub driver ($self, $side)
{
	return $self->{drivers}{$side};
}

# Nothing for a server that we only read.
sub data ($self, $side)
{
	return $self->{states}{ $self->server($side)->{name} };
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
	$_->check_version($self->{workload}) for values %{ $self->{drivers} };
	return;
}

sub open_server ($self, $side)
{
	my ($plan, $workload) = @$self{qw(plan workload)};

	if (!$plan->{$side}{prefix})
	{
		my $server = visit($plan, $side, $workload, $self->{client});

		check_capacity($server, $self->{sessions}, $self->driver('base'),
			$self->{scratch});
		return $server;
	}
	my $cluster = Uncontended::Server::Cluster->new(
		name => $side,
		prefix => $plan->{$side}{prefix},
		scratch => $self->{data},
		wal => $self->{wal},
		sockets => $self->{scratch},
		superuser => $self->{setup}->superuser,
		origin => $plan->{from},
		config => $plan->{config},
		defaults => \@defaults);

	delay_flushes($cluster, $workload->{flush_delay}, $self->{scratch})
	  if $workload->{flush_delay};

	# Until the set-up has chosen one, this is the database that is sure to exist.
	$cluster->{database} = 'template1';
	return $cluster;
}

# Bring both servers to these settings.
sub configure ($self, $settings)
{
	my $workload = $self->{workload};

	for my $side (reverse server_sides($self->{plan}))
	{
		my $server = $self->server($side);
		my $wanted = { %$settings, %{ $self->{plan}{$side}{settings} } };

		if (!$server->is_ours)
		{
			give_settings($server, $wanted, !$self->{plan}{allow_writes},
				$workload);
			next;
		}
		my %theirs =
		  map { @$_{qw(name value)} } @{ $server->{users_settings} };
		my ($allowed) = ($theirs{max_connections} // '') =~ /\A(\d+)\z/;
		my $needed = $self->{sessions} + 20;

		$server->start(
			$needed > ($allowed // 100) ? (max_connections => $needed) : (),
			%$wanted{ sort keys %$wanted },
			$workload->{flush_delay} ? (wal_sync_method => 'fdatasync') : ());
	}
	return;
}

# pgbench's tables, where we did not make them, set the scale.
sub check_scales ($self)
{
	my $plan = $self->{plan};
	my $sql = 'SELECT count(*) FROM pgbench_branches';
	my ($base, $test) =
	  map {
		($self->server($_)->admin->try_sql($sql))[1] =~ s/\n//r
		  || 'none'
	  } qw(base test);

	fail(
		"pgbench's tables have scale $base on the base side and $test on the test side",
		'Give both the same with "pgbench -i -s", or make --scale match.'
	) if $base ne $test;
	$_->{scale} = $base
	  for $base =~ /\A[1-9]/
	  && !$plan->{scale_is_given} ? values %{ $self->{drivers} } : ();
	return;
}

sub set_up ($self)
{
	my ($workload, $setup) = @$self{qw(workload setup)};
	my @writable =
	  grep { $_->is_ours || $self->{plan}{allow_writes} } $self->servers;

	$setup->load_all($self->driver('base'), @writable);
	$self->driver('test')->create_tables($_)
	  for $self->{plan}{vary} eq 'sysbench' ? @writable : ();
	$self->check_scales if $workload->{tables};
	$self->{states}{ $_->{name} } = Uncontended::Compare::Data->new(
		$_, $workload,
		scale => $self->driver('base')->{scale},
		%{ $workload->{defines} // {} }) for @writable;
	return;
}

# A server whose buffers have just filled may have work to do in the background,
# such as moving them into huge pages.  Let it finish, within reason.
sub settle ($self)
{
	my $used = sub () {
		sum0 map { $_->{cpu_s} } map { $_->usage } $self->servers;
	};

	for (1 .. 40)
	{
		my $before = $used->();

		sleep 0.25;
		last if $used->() - $before < 0.02;
	}
	return;
}

sub warm_buffers ($self)
{
	my @warm = map { $_->warm_buffers } values %{ $self->{states} };

	$self->settle if grep { $_ } @warm;
	return $self->{can_renew} = @warm == $self->servers && all { $_ } @warm;
}

# A server keeps its luck with memory for as long as it runs, so rounds that
# shared servers would agree too well, and the interval would be too narrow.
# Start both anew, if their buffers can be filled again.
sub renew ($self, $number)
{
	return unless $self->{can_renew};
	$_->stop    for $self->servers;
	$_->restart for in_turn($number, $self->servers);
	$_->{unwritten} = 0 for values %{ $self->{states} };
	$self->warm_buffers;
	return;
}

# Give our clusters recycled segments for this much WAL.  False if none lacked
# them.
sub fill_wal_pools ($self, $bytes = 0)
{
	my $pool = min(WAL_POOL_LIMIT, max(WAL_POOL, $bytes));
	my @ours = map { $_->admin } grep { $_->is_ours } $self->servers;

	return 0 if !@ours || $pool <= ($self->{wal_pool} // 0);
	$self->{wal_pool} = $pool;

	# Segments take turns.  The memory that a machine hands out first can be
	# slower than the rest, and must not all go to one side.
	for my $turn (1 .. $pool / (16 * 1024**2))
	{
		$_->sql(
			q{SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()})
		  for in_turn($turn, @ours);
	}
	$_->sql('CHECKPOINT') for @ours;
	return 1;
}

# Make a side ready for a run.  Returns the server's counters.
sub before_run ($self, $side)
{
	my ($server, $workload) = ($self->server($side), $self->{workload});

	$self->{beside}{$side} = [
		map {
			Uncontended::Server::Beside->try_open($self->driver('base'),
				$server, $workload, $_, $self->{scratch}) // fail(
				"not every session of $_->{name} got to the end of it",
				'Check that they do not wait for each other, or sleep.')
		} $workload->beside
	];
	$server->admin->sql($workload->{before}) if $workload->{before};
	return $server->counters;
}

# Close what was open beside a run and put the data back.  Returns the
# { wal_bytes, xids } that it used, and the time { at } which it was over.
sub after_run ($self, $side, $before)
{
	my $server = $self->server($side);
	my $after = $server->counters;
	my %used = map { $_ => $after->{$_} - $before->{$_} } qw(wal_bytes xids);

	delete $self->{beside}{$side};
	$self->data($side)->put_back(\%used, !$server->is_ours || $self->is_cold)
	  if $self->data($side);
	return { %used, at => $after->{at} };
}

# Servers first: their WAL and sockets must outlive them.
sub DESTROY ($self)
{
	delete $self->{$_} for qw(beside states servers data wal scratch);
	return;
}

1;

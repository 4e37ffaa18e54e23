package Uncontended::Server::Cluster;

# A scratch cluster of our own, listening only on a private socket.
#
# Its settings come from, in rising order: postgresql.conf, ALTER SYSTEM, the
# arguments of start(), and those that keep it private.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use parent 'Uncontended::Server::Running';

use List::Util qw(any pairmap sum0);
use Uncontended::Server::Config
  qw(lacks_locale private_settings read_config start_options);
use Uncontended::Server::Origin qw(copy_origin origin_config);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Cpu       qw(children_of process_usage reaped_seconds);
use Uncontended::Sys::Files     qw(read_file read_if_there);
use Uncontended::Sys::Run       qw(log_tail run try_run);
use Uncontended::Sys::Secrets   qw(redact);

my $next_port = 5432;

# Run initdb, or copy a cluster.  Arguments:
#   prefix     the installation
#   name       for folders and messages
#   scratch    an Uncontended::Sys::Scratch for the data
#   sockets    another for the socket, if the first has a long path
#   wal        another for the WAL
#   superuser  its name, if not "postgres"
#   origin     a data directory to copy
#   copy       a function that copies it to a folder, without its settings
#   config     a postgresql.conf to start from, in place of the origin's
#   defaults   name => value pairs, if there is neither of those two
sub new ($class, %args)
{
	my $sockets = $args{sockets} // $args{scratch};
	my $self = $class->SUPER::new(
		superuser => 'postgres',
		users_settings => [],
		%args,
		prefix => $sockets->reachable($args{prefix}),
		data => $args{scratch}->dir . "/$args{name}",
		socket_dir => $sockets->dir,
		port => $next_port++);
	my $wal = ($args{wal} // $args{scratch})->dir . "/$args{name}-wal";

	@$self{qw(log wal_dir)} = ("$self->{data}.log", $wal);
	$args{copy}       ? $args{copy}->($self->{data})
	  : $args{origin} ? copy_origin($args{origin}, $self->{data}, $wal)
	  : run(
		[
			"$self->{prefix}/bin/initdb",
			qw(--no-sync --no-locale --encoding=UTF8 --auth=trust),
			"--username=$self->{superuser}",
			"--pgdata=$self->{data}",
			$args{wal} ? "--waldir=$wal" : ()
		],
		$self->client_env,
		as_runner => 1);
	$self->write_config;
	$self->adopt if $args{origin};
	$self->{conninfo} = Uncontended::Server::Running::with_parameters(
		"host=$self->{socket_dir} port=$self->{port} dbname=postgres",
		user => $self->{superuser});
	return $self;
}

sub is_ours ($self)
{
	return 1;
}

# As the superuser, and free of the limits that a user's settings impose.
sub admin ($self, @database)
{
	my $admin = $self->SUPER::admin(@database);

	delete $admin->{user};
	$admin->{env} = {
		PGOPTIONS => join ' ',
		map { "-c $_=0" }
		  qw(statement_timeout lock_timeout default_transaction_read_only),
		$self->version >= 17 ? 'transaction_timeout' : ()
	};
	return $admin;
}

sub version ($self)
{
	return $self->{version} //= 0 + read_file("$self->{data}/PG_VERSION");
}

sub private ($self)
{
	return private_settings(@$self{qw(data socket_dir port)}, $self->version),
	  $self->{origin} ? (allow_in_place_tablespaces => 'on') : ();
}

sub put ($self, $name, @lines)
{
	return $self->{scratch}
	  ->file("$self->{name}/$name", join '', map { "$_\n" } @lines);
}

# The user's files are flattened, so the server reads nothing outside its folder.
sub write_config ($self)
{
	my %private = $self->private;
	my $origin = $self->{copy} ? undef : $self->{origin};
	my $config = $self->{config} // ($origin && origin_config($origin));

	$self->put(
		'pg_hba.conf',
		'local all all trust',
		'local replication all trust');
	$self->put('pg_ident.conf');
	return $self->put(
		'postgresql.conf',
		read_if_there("$self->{data}/postgresql.conf") // '',
		pairmap { "$a = '$b'" } @{ $self->{defaults} // [] }) unless $config;

	# The options of the origin's last start outrank both of its files.
	my @last =
	  $origin
	  ? (
		(map { read_config($_) } grep { -e } "$origin/postgresql.auto.conf"),
		grep { !exists $private{ $_->{name} } } start_options($origin))
	  : ();

	for ([ 'postgresql.conf', read_config($config) ],
		[ 'postgresql.auto.conf', @last ])
	{
		my ($name, @all) = @$_;
		my @kept =
		  grep { !exists $private{ $_->{name} } && !lacks_locale($_) } @all;

		push @{ $self->{users_settings} }, @all;
		$self->{lines}{$name} = \@kept;
		$self->put($name, map { $_->{text} } @kept);
	}
	return;
}

# Give another cluster the same files and the same clients' choices.  Both end
# up with a copy, since a copied file can be quicker or slower to read than one
# that a server wrote.  Their WAL must have folders of its own.
sub share_with ($self, $other)
{
	my @choices = qw(database user);

	$_->stop for $self, $other;
	for ([ $self, $other ], [ $other, $self ])
	{
		my ($from, $to) = @$_;

		run($_, as_runner => 1, tied => 1)
		  for [ qw(rm -rf), @$to{qw(data wal_dir)} ],
		  (map { [ qw(cp -a), $from->{$_}, $to->{$_} ] } qw(data wal_dir)),
		  [ qw(ln -sfn), $to->{wal_dir}, "$to->{data}/pg_wal" ];
	}

	# The kernel would otherwise write the large files during the first runs.
	run([
			'find',
			(map { @$_{qw(data wal_dir)} } $self, $other),
			qw(-type f -size +2M -exec sync {} +)
		]);
	@$other{@choices} = @$self{@choices};
	$_->restart for $self, $other;
	return;
}

# Recover a copy with no one connected, end its subscriptions, and learn who
# its superuser is.
sub adopt ($self)
{
	my ($ok, $out, $err) = try_run(
		[
			"$self->{prefix}/bin/postgres",
			'--single',
			'-D',
			$self->{data},
			(   pairmap { ('-c', "$a=$b") } $self->private,
				default_transaction_read_only => 'off',
				shared_preload_libraries => ''),
			'template1'
		],
		$self->client_env,
		as_runner => 1,
		input => <<'END');
DELETE FROM pg_catalog.pg_subscription
UPDATE pg_catalog.pg_authid SET rolcanlogin = true WHERE oid = 10 RETURNING rolname
END

	($self->{superuser}) = $out =~ /rolname = "(.*)"\t/;
	$self->did_not_start($err) unless $ok && defined $self->{superuser};
	return;
}

# What the server said, with the user's files and lines in place of our copy's.
# It often names only a setting or its value, so we add where those are set.
sub in_users_terms ($self, $log)
{
	my $place = sub ($setting) { "$setting->{file}:$setting->{line}" };
	my $is_named = sub ($setting) {
		return $log =~ /\b\Q$setting->{name}\E\b/i
		  || any { $log =~ /(?:FATAL|ERROR): .*"\Q$_\E"/ }
		  $setting->{value} =~ /[^\s,"]+/g;
	};
	my @named =
	  grep { $is_named->($_) } map { @$_ } values %{ $self->{lines} // {} };

	$log =~ s{file "[^"]*/(postgresql[.\w]*)" line (\d+)}
	  {my $setting = $self->{lines}{$1}[ $2 - 1 ]; $setting ? $place->($setting) : "$1:$2"}ge;
	$log =~
	  s{configuration file "\Q$self->{data}\E/[^"]*"}{the configuration}g;
	return join '', $log,
	  sort map { $place->($_) . " sets $_->{name}\n" } @named;
}

sub did_not_start ($self, $log)
{
	return fail(
		redact(
			"the $self->{name} server did not start:\n"
			  . $self->in_users_terms($log)),
		$log =~ /checkpoint record|WAL ends before/
		? 'Its WAL is incomplete; take a backup with "pg_basebackup -X stream".'
		: $log =~ /locale is incompatible/
		? 'Install the locale that it names.'
		: 'Check the settings named there.');
}

# The user's settings that are not in force, with the values that they had.
sub overridden ($self, @asked)
{
	my %in_force = @{ $self->{settings} };
	my @files = (
		@{ $self->{users_settings} },
		read_config("$self->{data}/postgresql.auto.conf"));
	my %wanted = ((map { @$_{qw(name value)} } @files), @asked);

	return map { $_ => $wanted{$_} } grep {
		exists $in_force{$_}
		  ? $in_force{$_} ne $wanted{$_}
		  : lacks_locale({ name => $_, value => $wanted{$_} })
	} keys %wanted;
}

sub pg_ctl ($self, @args)
{
	my %how = $self->client_env;
	my ($ok) = try_run(
		[
			"$self->{prefix}/bin/pg_ctl", "--pgdata=$self->{data}",
			'--timeout=3600', @args
		],
		%how,
		env => { %{ $how{env} }, %{ $self->{server_env} // {} } },
		as_runner => 1);

	return $ok;
}

# Start or restart with these name => value pairs; later ones win.
sub start ($self, @settings)
{
	my @all = (@settings, $self->private);

	# pg_ctl hands its options to a shell.
	my $options = join ' ',
	  pairmap { "-c '" . "$a=$b" =~ s/'/'\\''/gr . "'" } @all;

	return $self if ($self->{running} // '') eq $options;
	$self->stop;
	unlink $self->{log};
	$self->pg_ctl('start', "--log=$self->{log}", "--options=$options",
		@{ $self->{wrapper} // [] })
	  or $self->did_not_start(log_tail($self->{log}, 8));
	@$self{qw(running asked settings)} = ($options, \@settings, \@all);
	return $self;
}

sub restart ($self)
{
	$self->stop;
	return $self->start(@{ $self->{asked} });
}

# From the next start, run the server under this shell command, or under none.
sub run_under ($self, $tool)
{
	delete $self->{wrapper};
	return unless defined $tool;

	my $path = $self->{scratch}->file("$self->{name}.sh",
		qq{#!/bin/sh\nexec $tool "\$SERVER" "\$@"\n});

	chmod 0755, $path;
	$self->{server_env}{SERVER} = "$self->{prefix}/bin/postgres";
	$self->{wrapper} = [ '-p', $path ];
	return;
}

sub stop ($self)
{
	$self->pg_ctl('stop') if delete $self->{running};
	return;
}

sub pid ($self)
{
	my ($pid) =
	  (read_if_there("$self->{data}/postmaster.pid") // '') =~ /\A(\d+)/;

	return $pid;
}

# The processes that write even while no client works.
sub writers ($self)
{
	return split ' ', $self->admin->sql(
		q{SELECT pid FROM pg_stat_activity
		  WHERE backend_type IN ('checkpointer', 'background writer', 'walwriter')}
	);
}

sub failed ($self, $what, $output, @cure)
{
	my @trouble = read_file($self->{log}) =~
	  /^(.*(?:PANIC|FATAL(?!: +connection to client lost)|terminated by signal|shutdown request).*\n)/mg;

	splice @trouble, 3 if @trouble > 3;
	$output .= join '  | ', "The $self->{name} server's log says:\n",
	  split /^/m, $self->in_users_terms(join '', @trouble)
	  if @trouble;
	return $self->SUPER::failed($what, $output, @cure);
}

# { cpu_s } of the postmaster and all its children, dead or alive, and the
# context { switches } of each live one.
sub usage ($self)
{
	my $pid = $self->pid // return;
	my (%usage, $reaped);

	# A child that is reaped while we add up would be missed or counted twice.
	for (1 .. 10)
	{
		my @children = children_of($pid);

		$reaped = reaped_seconds($pid);
		%usage = map { $_ => [ process_usage($_) ] } $pid, @children;
		last if "@children" eq join ' ', children_of($pid);
	}
	return {
		cpu_s => sum0($reaped, map { $_->[0] } values %usage),
		switches => { map { $_ => $usage{$_}[1] } keys %usage },
	};
}

1;

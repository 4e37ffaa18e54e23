package Uncontended::Compare::SetUp;

# Loading a workload's data into the servers.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util                    qw(all any uniq);
use Uncontended::Server::Dump     qw(plain_sql survey);
use Uncontended::Server::Portable qw(portable);
use Uncontended::Sys::Command     qw(fail);
use Uncontended::Sys::Files       qw(read_text);
use Uncontended::Sys::Run         qw(run);
use Uncontended::Sys::Secrets     qw(redact);

# A user's file runs where it is, so that it finds what it includes.  If it has
# changed since this workload was read, the saved text stands for it.
sub runnable ($setup, $prefix, $scratch)
{
	my ($name, $file, $text) = @$setup{qw(name file text)};

	return { name => $name, file => plain_sql($file, $prefix, $scratch) }
	  if !defined $text
	  || $file && -f $file && redact(read_text($file)) eq $text;
	return {
		name => $name,
		file => $scratch->file('setup-' . (0 + $setup) . '.sql', $text)
	};
}

# $prefix is the installation whose pg_restore unpacks a dump.
sub new ($class, $plan, $workload, $prefix, $scratch)
{
	my @scripts =
	  map { runnable($_, $prefix, $scratch) } @{ $workload->{setups} };
	my $names = survey(map { $_->{file} } @scripts);

	return bless {
		plan => $plan,
		workload => $workload,
		scripts => \@scripts,
		names => $names,
		scratch => $scratch,
		notes => []
	}, $class;
}

# What was done that the user did not write.
sub notes ($self)
{
	return uniq @{ $self->{notes} };
}

sub names ($self, $kind)
{
	return @{ $self->{names}{$kind} };
}

# pg_dumpall's output makes the role "postgres" itself.
sub superuser ($self)
{
	return (any { $_ eq 'postgres' } $self->names('made_roles'))
	  ? 'pgbench_compare'
	  : 'postgres';
}

sub lacking ($server, $catalog, $column, @names)
{
	my %has = map { $_ => 1 } split /\n/,
	  $server->admin('template1')->sql("SELECT $column FROM $catalog");

	return grep { !$has{$_} } uniq @names;
}

sub for_each ($server, $sql, @names)
{
	$server->admin('template1')->sql($sql, name => $_) for @names;
	return @names;
}

sub note ($self, $what, @names)
{
	push @{ $self->{notes} }, "$what: " . join ', ', @names if @names;
	return;
}

# A dump takes its roles and tablespaces for granted, and that its own database
# is not there yet.
sub clear_the_way ($self, $cluster)
{
	my @made = $self->names('made_databases');
	my %dropped = map { $_ => 1 } $self->names('dropped_databases');
	my %missing = map { $_ => 1 }
	  lacking($cluster, 'pg_database', 'datname', @made, keys %dropped);

	fail(
		"the set-up makes the tablespace $_ outside the scratch clusters",
		'Take that out; pg_dumpall does so with --no-tablespaces.'
	) for $self->names('outside_tablespaces');
	$self->note(
		'roles made for the set-up',
		for_each(
			$cluster,
			'CREATE ROLE :"name" LOGIN',
			lacking($cluster, 'pg_roles', 'rolname', $self->names('roles'))));
	$self->note(
		'tablespaces made for the set-up, inside the clusters',
		for_each(
			$cluster,
			q{SET allow_in_place_tablespaces = on; CREATE TABLESPACE :"name" LOCATION ''},
			lacking(
				$cluster, 'pg_tablespace',
				'spcname', $self->names('tablespaces'))));
	for_each(
		$cluster,
		'CREATE DATABASE :"name"',
		grep { $missing{$_} } sort keys %dropped);
	for_each(
		$cluster,
		'DROP DATABASE :"name"',
		grep { !$missing{$_} && !$dropped{$_} && !/\Atemplate[01]\z/ } @made);
	return;
}

# Of a copied cluster: its only database with a name of the user's, unless
# "postgres" has tables too.
sub main_database ($cluster)
{
	my @all = split /\n/,
	  $cluster->admin('template1')
	  ->sql(
		'SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate ORDER BY 1'
	  );
	my @own = grep { $_ ne 'postgres' } @all;

	return 'postgres'
	  if @own < @all
	  && (!@own
		|| $cluster->admin('postgres')
		->sql('SELECT count(*) FROM pg_stat_user_tables'));
	fail('the cluster has the databases ' . join(', ', @own),
		'Choose one with -d.')
	  if @own != 1;
	return $own[0];
}

sub first_database ($self, $cluster)
{
	my ($wanted, $from) = @{ $self->{plan} }{qw(dbname from)};
	my %remade = map { $_ => 1 }
	  map { $self->names($_) } qw(made_databases dropped_databases);

	# pg_dumpall --clean drops template1 first, and "postgres" from there.
	return 'postgres' if $remade{template1};
	return $remade{postgres} || $from ? 'template1'      : 'postgres'
	  if defined $wanted              ? $remade{$wanted} : %remade;
	return $from ? main_database($cluster) : 'postgres'
	  unless defined $wanted;
	for my $name (lacking($cluster, 'pg_database', 'datname', $wanted))
	{
		fail(
			"$from has no database \"$name\"",
			'Name one of its own with -d.') if $from;
		for_each($cluster, 'CREATE DATABASE :"name"', $name);
	}
	return $wanted;
}

sub make_tables ($self, $server, $driver)
{
	my $workload = $self->{workload};

	return
	  if $self->names('made_pgbench_tables')
	  || !$workload->{tables} && !$self->names('pgbench_tables');
	return
	  if $self->{plan}{from}
	  && $server->admin->sql("SELECT to_regclass('pgbench_accounts')");
	$driver->create_tables($server, { tables => 1 });
	$server->admin->sql(
		'GRANT ALL ON pgbench_accounts, pgbench_branches, pgbench_tellers, pgbench_history TO PUBLIC'
	) if $server->is_ours && defined $self->{plan}{username};
	return;
}

# A script as a cluster of ours can run it.
sub for_cluster ($self, $script)
{
	my ($file, @lacked) = @{ $script->{portable} //=
		  [ portable($script->{file}, $self->{scratch}) ] };

	$self->note('locales that this machine lacks, replaced by C',
		uniq @lacked);
	return { name => $script->{name}, file => $file };
}

sub run_scripts ($self, $server, $driver, @scripts)
{
	my %variables =
	  (scale => $driver->{scale}, %{ $self->{workload}{defines} // {} });

	$self->make_tables($server, $driver);
	$server->{database} = $server->admin->run_script($_, %variables)
	  for @scripts;
	return;
}

sub add_user ($self, $cluster)
{
	my $user = $self->{plan}{username} // return;

	fail("$self->{plan}{from} has no role \"$user\"",
		'Name one of its own with -U.')
	  if $self->{plan}{from}
	  && lacking($cluster, 'pg_roles', 'rolname', $user);
	$self->note(
		'made as a superuser, for -U',
		for_each(
			$cluster,
			'CREATE ROLE :"name" LOGIN SUPERUSER',
			lacking($cluster, 'pg_roles', 'rolname', $user)));
	$cluster->{user} = $user;
	return;
}

sub load ($self, $server, $driver)
{
	my @scripts = @{ $self->{scripts} };
	my @built_in =
	  @scripts[ grep { !$self->{workload}{setups}[$_]{file} } keys @scripts ];

	fail(
		"the $server->{name} side is a pooler in transaction mode, which cannot carry the set-up's SET $_",
		'Load the data directly, or use a pool in session mode.')
	  for ($server->{pool_mode} // '') eq 'transaction'
	  ? $self->names('session_settings')
	  : ();
	if ($server->is_ours)
	{
		$self->clear_the_way($server);
		@scripts = map { $self->for_cluster($_) } @scripts;
		$server->{database} = $self->first_database($server);
	}
	my $first = $server->{database} //= $server->sql('\echo :DBNAME');

	$self->run_scripts($server, $driver, @scripts);
	$server->{database} = $self->{plan}{dbname} // $server->{database};
	if ($server->{database} ne $first)
	{
		# A built-in's tables belong where the workload runs.
		$self->make_tables($server, $driver)
		  unless $server->admin->sql(
			"SELECT to_regclass('pgbench_accounts')");
		$server->admin->run_script($_)
		  for $self->{workload}{setup_file} ? @built_in : ();
	}
	$server->admin->sql('VACUUM ANALYZE') if @scripts;
	return unless $server->is_ours;

	$self->note('database', $server->{database})
	  if $server->{database} ne 'postgres';
	$self->add_user($server);
	$server->admin->sql('DELETE FROM pg_subscription')
	  if @scripts > @built_in;
	$server->restart if @scripts > @built_in;
	return;
}

# ANALYZE takes a random sample, so the sides could come to different plans.
sub share_statistics ($self, @servers)
{
	my ($from, $to) = map { $_->admin } @servers;

	return if !@{ $self->{scripts} } || @servers < 2;
	return $self->note('each side has its own statistics',
		'copying them takes two clusters of ours, of version 18 or later')
	  unless
	  all { $_->is_ours && $_->version >= 18 && $_->version <= $to->version }
	  @servers;

	$to->sql(
		run([
				"$from->{prefix}/bin/pg_dump", '--statistics-only',
				'--dbname', $from->conninfo
			],
			$from->client_env));
	return;
}

1;

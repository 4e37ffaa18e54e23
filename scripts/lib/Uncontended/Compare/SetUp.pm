package Uncontended::Compare::SetUp;

# Loading a workload's data into the servers.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util                  qw(all any uniq);
use Uncontended::Compare::Guest qw(check_set_up);
use Uncontended::Server::Config qw(has_locale);
use Uncontended::Server::Dump
  qw(harmless_errors plain_sql survey with_c_locale);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(read_text);
use Uncontended::Sys::Secrets qw(redact);

my %list = (
	role => 'SELECT rolname FROM pg_roles',
	database => 'SELECT datname FROM pg_database',
	tablespace => 'SELECT spcname FROM pg_tablespace');
my %make = (
	role => 'CREATE ROLE :"name" LOGIN',
	database => 'CREATE DATABASE :"name"',
	tablespace =>
	  q{SET allow_in_place_tablespaces = on; CREATE TABLESPACE :"name" LOCATION ''}
);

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

# pg_dumpall's output grants roles in the name of the superuser that initdb
# made, and may take privileges away from the role "postgres".
sub superuser ($self)
{
	return ($self->names('role_grantors'))[0] // (
		(any { $_ eq 'postgres' } $self->names('made_roles'))
		? 'pgbench_compare'
		: 'postgres');
}

# Make those that the cluster lacks, and return their names.
sub provide ($cluster, $kind, @names)
{
	my $admin = $cluster->admin('template1');
	my %has =
	  map { $_ => 1 } @names
	  ? split /\n/, $admin->sql($list{$kind})
	  : ();
	my @lacking = grep { !$has{$_} } @names;

	$admin->sql($make{$kind}, name => $_) for @lacking;
	return @lacking;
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
	my %stays = map { $_ => 1 } qw(template0 template1),
	  $self->names('dropped_databases');

	fail(
		"the set-up makes the tablespace $_ outside the scratch clusters",
		'Take that out; pg_dumpall does so with --no-tablespaces.'
	) for $self->names('outside_tablespaces');
	$self->note('roles made for the set-up',
		provide($cluster, role => $self->names('roles')));
	$self->note(
		'tablespaces made for the set-up, inside the clusters',
		provide($cluster, tablespace => $self->names('tablespaces')));
	provide($cluster, database => $self->names('dropped_databases'));
	$cluster->admin('template1')
	  ->sql('DROP DATABASE IF EXISTS :"name"', name => $_)
	  for grep { !$stays{$_} } $self->names('made_databases');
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
	fail("$from has no database \"$wanted\"", 'Name one of its own with -d.')
	  if provide($cluster, database => $wanted) && $from;
	return $wanted;
}

# pgbench's tables, if they are needed.  With $keep, those that are there stay.
sub make_tables ($self, $server, $driver, $keep)
{
	return
		 if $self->names('made_pgbench_tables')
	  || !$self->{workload}{tables} && !$self->names('pgbench_tables')
	  || $keep
	  && $server->admin->sql("SELECT to_regclass('pgbench_accounts')");
	$driver->create_tables($server);
	$server->admin->sql(
		'GRANT ALL ON pgbench_accounts, pgbench_branches, pgbench_tellers, pgbench_history TO PUBLIC'
	) if $server->is_ours && defined $self->{plan}{username};
	return;
}

# A script as a cluster of ours can run it.
sub for_cluster ($self, $script)
{
	my $file = $script->{file};
	my $harmless = harmless_errors($file) // return $script;
	my @lacked = grep { !has_locale($_) } $self->names('locales');

	$self->note('locales that this machine lacks, replaced by C', @lacked);
	return {
		%$script,
		harmless => $harmless,
		@lacked
		? (file => with_c_locale($file, $self->{scratch}, @lacked))
		: ()
	};
}

# A database whose collation library has changed cannot be copied until its
# version is brought up to date.  Its indexes stay as they are.
sub refresh_collations ($self, $cluster)
{
	my $admin = $cluster->admin('template1');
	my $refresh = <<'END';
UPDATE pg_database SET datcollversion = pg_database_collation_actual_version(oid)
WHERE datname = :'name' AND datcollversion <> pg_database_collation_actual_version(oid)
RETURNING datname
END

	# That fails before version 15, and where a locale is missing.
	return $self->note(
		'databases made with another version of the collation library, whose text indexes may be out of order',
		grep { length +($admin->try_sql($refresh, name => $_))[1] }
		  split /\n/,
		$admin->sql('SELECT datname FROM pg_database ORDER BY 1'));
}

sub add_user ($self, $cluster)
{
	my ($user, $from) = @{ $self->{plan} }{qw(username from)};

	if (provide($cluster, role => $user // ()))
	{
		fail("$from has no role \"$user\"", 'Name one of its own with -U.')
		  if $from;
		$cluster->admin->sql('ALTER ROLE :"name" SUPERUSER', name => $user);
		$self->note('made as a superuser, for -U', $user);
	}
	$cluster->{user} = $user;
	return;
}

sub load ($self, $server, $driver)
{
	my @scripts = @{ $self->{scripts} };
	my @built_in =
	  @scripts[ grep { !$self->{workload}{setups}[$_]{file} } keys @scripts ];
	my %variables =
	  (scale => $driver->{scale}, %{ $self->{workload}{defines} // {} });

	check_set_up($server, $self->names('session_settings'));
	if ($server->is_ours)
	{
		$self->refresh_collations($server) if $self->{plan}{from};
		$self->clear_the_way($server);
		@scripts = map { $self->for_cluster($_) } @scripts;
		$server->{database} = $self->first_database($server);
	}
	my $first = $server->{database} //= $server->sql('\echo :DBNAME');

	$self->make_tables($server, $driver, $self->{plan}{from});
	$server->{database} = $server->admin->run_script($_, %variables)
	  for @scripts;
	$server->{database} = $self->{plan}{dbname} // $server->{database};
	if ($server->{database} ne $first)
	{
		# A built-in's tables belong where the workload runs.
		$self->make_tables($server, $driver, 1);
		$server->admin->run_script($_)
		  for $self->{workload}{setup_files} ? @built_in : ();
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

# Whether the test side's cluster can run a copy of the base side's, and would
# not have been set up otherwise because of a setting of its own.
sub can_copy ($self, @servers)
{
	my $text = join ' ',
	  map { $_->{text} // () } @{ $self->{workload}{setups} };

	return 0 unless all { $_->is_ours } @servers;
	return 0
	  if any { /\Adefault_/ || $text =~ /\b\Q$_\E\b/i }
	  map { keys %{ $self->{plan}{$_}{settings} } } qw(base test);

	my $extensions =
	  $servers[0]->admin->sql('SELECT array_agg(extname) FROM pg_extension');

	return 1 == uniq
	  map { $_->admin->sql(<<'END', names => $extensions || '{}') } @servers;
SELECT catalog_version_no, pg_control_init() FROM pg_control_system();
SELECT name, default_version FROM pg_available_extensions WHERE name = ANY (:'names') ORDER BY 1;
END
}

# A set-up may make random data, and ANALYZE takes a random sample.  So it runs
# once, and both sides get a copy of the result.
sub load_all ($self, $driver, @servers)
{
	my ($base, $test) = @servers or return;

	$self->load($base, $driver);
	return unless $test;
	if (@{ $self->{scripts} } || $base->{has_pgbench_tables})
	{
		return $base->share_with($test) if $self->can_copy(@servers);
		$self->note('each side was set up by itself',
			'random values and statistics differ between them');
	}
	return $self->load($test, $driver);
}

1;

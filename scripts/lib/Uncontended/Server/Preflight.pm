package Uncontended::Server::Preflight;

# pg_preflight: what a cluster needs, set against what an installation has.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Cwd                                      qw(realpath);
use List::Util                               qw(uniq);
use Uncontended::Server::Preflight::Catalogs qw(read_catalogs);
use Uncontended::Server::Preflight::Cures
  qw(locale_cure removal_cure renaming_cure);
use Uncontended::Server::Preflight::Files qw(control_data read_cluster);
use Uncontended::Server::Preflight::Target;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(names_in);
use Uncontended::Sys::Options qw(installation path);
use Uncontended::Sys::Run     qw(try_run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(preflight);

# The fields of the control file that a server insists on.
my @format = (
	'Catalog version number',
	'Maximum data alignment',
	'Database block size',
	'Blocks per segment of large relation',
	'WAL block size',
	'Maximum length of identifiers',
	'Maximum columns in an index',
	'Maximum size of a TOAST chunk',
	'Size of a large-object chunk',
	'Float8 argument passing');

# The settings that name libraries, with the function that the server looks for.
my %loads = (
	(map { ("${_}_preload_libraries" => []) } qw(shared session local)),
	archive_library => ['_PG_archive_module_init'],
	oauth_validator_libraries => ['_PG_oauth_validator_module_init']);

# Those that say where libraries and extensions are.
my $finds = qr/\A(?:dynamic_library_path|extension_control_path)\z/;

sub format_problems ($cluster, $target)
{
	return
		"the cluster is of PostgreSQL $cluster->{version}, and the target is "
	  . $target->version
	  . '; that takes pg_upgrade'
	  if $cluster->{version} ne $target->version;

	my ($has, $needs) =
	  map { control_data($target->{prefix}, $_) } $cluster->{data},
	  $target->{data};

	return map {
		lcfirst
		  "$_ is $has->{$_} in the cluster, and $needs->{$_} in the target"
	  }
	  grep { $has->{$_} ne $needs->{$_} } @format;
}

# Nothing in a data directory names its minor release, so ask its server.
sub release_problems ($cluster, $target, $catalogs)
{
	my $program = $cluster->{program} // return;
	my $runs = $catalogs->{live}
	  // (try_run([ $program, '--version' ], as_runner => 1))[1];
	my ($has, $gets) = map { /\b$cluster->{version}\.(\d+)/ } $runs,
	  $target->description;

	return if !defined $gets || $gets >= $has;
	return
	  "the cluster runs PostgreSQL $cluster->{version}.$has, and the target is older, so it would lose fixes, which may include security fixes";
}

sub libraries_of ($setting)
{
	my @names =
	  map { s/\A\s*"?|"?\s*\z//gr } $setting->{value} =~ /(?:"[^"]*"|[^,])+/g;

	return map {
		$setting->{name} =~ /\Alocal/ && !m{/} ? "\$libdir/plugins/$_" : $_
	} grep { length } @names;
}

sub setting_problems ($target, $setting)
{
	my $name = $setting->{name};

	if (my ($meant) = $target->ignores_setting($name))
	{
		return 'the target has no such setting, and would ignore it'
		  . (
			$meant
			? renaming_cure($setting, $meant)
			: removal_cure($setting));
	}

	my $why = $target->refuses_setting($setting) // '';
	my $is_unknown = $why =~ /\Aunrecognized/;

	# A value that a later line replaces does no harm, but an unknown name does.
	return if $setting->{replaced} && !$is_unknown;
	return $why . renaming_cure($setting, "uncontended.$name")
	  if $is_unknown && $name =~ /\A(?:wal_insert_locks|track_lwlocks)\z/;
	return $why
	  . ($name =~ /\Alc_/ && locale_cure($setting->{value})
		  || removal_cure($setting))
	  if $why;
	return
	  map { $target->lacks_library($_, $loads{$name}) }
	  $loads{$name} ? libraries_of($setting) : ();
}

sub database_problems ($target, $needs)
{
	return uniq(
		(map { $target->lacks_extension($_) } @{ $needs->{extensions} }),
		(   map { $target->lacks_library(@$_, $needs->{path}) }
			  @{ $needs->{libraries} }),
		(map { $target->lacks_collation(@$_) } @{ $needs->{collations} }),
		(map { $target->lacks_feature(@$_) } @{ $needs->{features} }));
}

sub blind_spots ($cluster, $target, $catalogs)
{
	return (
		'values that were compressed with lz4 under an earlier setting, which the target could not read'
	  ) x !!$target->lacks_feature('lz4', ''),
	  ( 'WAL that was compressed with lz4 or zstd under an earlier setting, and has yet to be replayed'
	  ) x !!($target->lacks_feature('lz4', '')
		|| $target->lacks_feature('zstd', '')),
	  ('XML functions in queries, views and routines') x
	  !!$target->lacks_feature('xml', ''),
	  ( 'the output plugins of replication slots, which only a running server names'
	  ) x !!(!$catalogs->{live} && names_in("$cluster->{data}/pg_replslot")),
	  ('whether the owner can run the target where it is now') x
	  !!$target->is_a_copy,
	  'what clients load or set for themselves, and the files that extensions read';
}

sub print_list ($title, @lines)
{
	print "\n$title:\n", map { "  - $_\n" } @lines if @lines;
	return;
}

# $ours is our own installation, and $login the user's variables for libpq.
sub preflight ($ours, $login, $options, @paths)
{
	fail('there must be one data directory', 'See --help.') if @paths != 1;

	my $cluster = read_cluster(path(DATADIR => $paths[0]));
	my $prefix = realpath(installation(to => $options->{to} // $ours));

	# Root looks at everything as the cluster's owner would.
	local $ENV{RUN_AS} = $cluster->{owner} // $ENV{RUN_AS} // '';
	my $scratch = Uncontended::Sys::Scratch->new;
	my @settings = @{ $cluster->{settings} };
	my $target =
	  Uncontended::Server::Preflight::Target->new($prefix, $scratch,
		map { @$_{qw(name value)} } grep { $_->{name} =~ $finds } @settings);
	my @problems = format_problems($cluster, $target);
	my $catalogs = read_catalogs($cluster, $login, $scratch,
		uniq $prefix, -x "$ours/bin/postgres" ? realpath($ours) : ());
	my $note = sub ($where, @why) {
		push @problems, map { "$where: $_" } @why;
	};

	push @problems, release_problems($cluster, $target, $catalogs),
	  $target->refuses_rules($cluster->{hba});
	$note->("$_->{where}: $_->{name}", setting_problems($target, $_))
	  for @settings, @{ $catalogs->{settings} };
	$note->(
		'replication slot',
		$target->lacks_library($_, ['_PG_output_plugin_init'])
	) for @{ $catalogs->{plugins} };
	$note->(
		"database \"$_\"",
		database_problems($target, $catalogs->{databases}{$_})
	) for sort keys %{ $catalogs->{databases} };

	my @gaps = (@{ $cluster->{gaps} }, @{ $catalogs->{gaps} });

	say "Cluster: $cluster->{data} (",
	  $cluster->{server} ? 'running' : 'stopped', ')';
	say "Target:  $prefix (", $target->description, ')';
	print_list('Would stop it starting or working', @problems);
	print_list(
		'Could not check',
		(map { s/\s*\n\s*/ /gr } @gaps),
		blind_spots($cluster, $target, $catalogs));
	say "\n",
		@problems ? @problems . ' found.'
	  : @gaps     ? 'Nothing found, but the check is incomplete.'
	  :             'Nothing found.';
	return @problems || @gaps ? 1 : 0;
}

1;

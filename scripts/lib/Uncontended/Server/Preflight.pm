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
use Uncontended::Server::Preflight::Files    qw(control_data read_cluster);
use Uncontended::Server::Preflight::Target;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(names_in);
use Uncontended::Sys::Options qw(path);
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

# The settings that name libraries, and those that say where to find them.
my $loads =
  qr/\A(?:(?:shared|session|local)_preload_libraries|archive_library|oauth_validator_libraries)\z/;
my $finds = qr/\A(?:dynamic_library_path|extension_control_path)\z/;

sub format_problems ($cluster, $target)
{
	return
		"the cluster is of PostgreSQL $cluster->{version}, and the target is "
	  . $target->version
	  . '; that takes pg_upgrade'
	  if $cluster->{version} ne $target->version;

	my ($has, $needs) =
	  map { control_data($target->prefix, $_) } $cluster->{data},
	  $target->data;

	return map {
		lcfirst
		  "$_ is $has->{$_} in the cluster, and $needs->{$_} in the target"
	  }
	  grep { $has->{$_} ne $needs->{$_} } @format;
}

sub libraries_of ($setting)
{
	my @names =
	  map { s/\A\s*"?|"?\s*\z//gr } $setting->{value} =~ /(?:"[^"]*"|[^,])+/g;

	return map {
		$setting->{name} =~ /\Alocal/ && !m{/} ? "\$libdir/plugins/$_" : $_
	} grep { length } @names;
}

sub setting_problems ($target, @settings)
{
	return map {
		my $setting = $_;
		my @why = $target->refuses_setting($setting);

		push @why, map { $target->lacks_library($_) } libraries_of($setting)
		  if $setting->{name} =~ $loads;
		map { "$setting->{where}: $setting->{name}: $_" } @why;
	} @settings;
}

sub database_problems ($target, $name, $needs)
{
	my @why = (
		(map { $target->lacks_extension(@$_) } @{ $needs->{extensions} }),
		(map { $target->lacks_library(@$_) } @{ $needs->{libraries} }),
		(map { $target->lacks_collation(@$_) } @{ $needs->{collations} }),
		(map { $target->lacks_feature(@$_) } @{ $needs->{features} }));

	return map { "database \"$name\": $_" } uniq @why;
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
	print "\n$title:\n", map { '  - ' . s/\s*\n\s*/ /gr . "\n" } @lines
	  if @lines;
	return;
}

sub prefix_of ($text)
{
	my $prefix = path(to => $text);

	fail(
		"there is no $prefix/bin/$_",
		'Give --to the prefix of an installation, the folder that holds bin/.'
	) for grep { !-x "$prefix/bin/$_" } qw(postgres initdb psql);
	return realpath($prefix);
}

# $ours is our own installation, and $login the user's variables for libpq.
sub preflight ($ours, $login, $options, @paths)
{
	fail('there must be one data directory', 'See --help.') if @paths != 1;

	my $cluster = read_cluster(path(DATADIR => $paths[0]));
	my $prefix = prefix_of($options->{to} // $ours);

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

	push @problems,
	  setting_problems($target, @settings, @{ $catalogs->{settings} }),
	  $target->refuses_rules($cluster->{hba}),
	  ( map { "replication slot: $_" }
		map { $target->lacks_library($_) } @{ $catalogs->{plugins} }),
	  map { database_problems($target, $_, $catalogs->{databases}{$_}) }
	  sort keys %{ $catalogs->{databases} };

	my @gaps = (@{ $cluster->{gaps} }, @{ $catalogs->{gaps} });

	say "Cluster: $cluster->{data} (",
	  $cluster->{server} ? 'running' : 'stopped', ')';
	say "Target:  $prefix (", $target->description, ')';
	print_list('Would stop it starting or working', @problems);
	print_list('Could not check',
		@gaps, blind_spots($cluster, $target, $catalogs));
	say "\n",
		@problems ? @problems . ' found.'
	  : @gaps     ? 'Nothing found, but the check is incomplete.'
	  :             'Nothing found.';
	return @problems || @gaps ? 1 : 0;
}

1;

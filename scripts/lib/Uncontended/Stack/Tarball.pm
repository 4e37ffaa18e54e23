package Uncontended::Stack::Tarball;

# Finding the pinned release's tarball.  Wherever it comes from, the pinned
# hash is what vouches for it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                ();
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(make_dir read_file sha256_file write_file);
use Uncontended::Stack::Project
  qw(cache_dir other_release pin release saved_choices version_in);
use Uncontended::Sys::Run qw(find_program run try_run);

our @EXPORT_OK =
  qw(tarball try_tarball named_tarball tarball_release tarball_version unpack_tarball);

sub is_pinned ($file)
{
	return defined $file && -f $file && sha256_file($file) eq pin()->{sha256};
}

sub verify_tarball ($file, $release)
{
	fail("there is no tarball $file",
		'Run ./configure again, with the right --tarball or none.')
	  unless -f $file;

	my $found = sha256_file($file);
	fail(
		"$file is not PostgreSQL $release->{version}: its SHA-256 is\n  $found, not\n  $release->{sha256}",
		"Download postgresql-$release->{version}.tar.bz2 again, or run ./configure without --tarball."
	) if $found ne $release->{sha256};
	return $file;
}

# What --tarball may name: the pin, or a later minor release, whose { version,
# sha256 } is returned.
sub tarball_release ($file)
{
	my ($major, $minor) = split /\./, pin()->{version};
	my $version =
	  -f $file && !is_pinned($file) && eval { tarball_version($file) } || '';

	return { version => $version, sha256 => sha256_file($file) }
	  if $version =~ /\A$major\.(\d+)\z/ && $1 > $minor;
	fail(
		"$file is PostgreSQL $version, and the patches are for $major.$minor",
		"Name that release's tarball or a later $major.x."
	) if $version && $version ne "$major.$minor";
	verify_tarball($file, pin());
	return;
}

sub named_tarball ()
{
	my $file = (saved_choices() // {})->{tarball} // return;

	return verify_tarball($file, release());
}

sub from_postgresql_org ($dir, $version)
{
	my $name = "postgresql-$version.tar.bz2";

	try_run(
		[
			qw(curl --fail --silent --location --connect-timeout 5),
			qw(--speed-limit 1000 --speed-time 15 --output),
			"$dir/$name",
			"https://ftp.postgresql.org/pub/source/v$version/$name"
		]);
	return "$dir/$name";
}

# Debian's .orig.tar.bz2 is the same file.  Ask the mirror that this machine
# already uses, through a private apt state that leaves its own alone.
sub from_debian ($dir, $version)
{
	return unless find_program('apt-get');

	my $package = 'postgresql-' . int $version;
	my (undef, $targets) = try_run(
		[
			qw(apt-get indextargets --no-release-info --format),
			'$(REPO_URI)'
		]);
	my (undef, $labelled) =
	  try_run([ qw(apt-get indextargets --format), '$(REPO_URI) $(LABEL)' ]);
	my ($mirror) =
	  ($labelled =~ /^(\S+) Debian$/m, $targets =~ m{^(\S+/debian/?)$}m);
	return unless $mirror;

	make_dir("$dir/$_") for qw(parts lists/partial cache);
	my @private = (
		"-oDir::Etc::SourceList=$dir/list",
		"-oDir::Etc::SourceParts=$dir/parts",
		"-oDir::State::Lists=$dir/lists",
		"-oDir::Cache=$dir/cache");

	for my $suite (qw(forky sid))
	{
		write_file("$dir/list",
			"deb-src [trusted=yes] $mirror $suite main\n");
		try_run([ 'apt-get', @private, 'update' ]);

		# Debian keeps only its newest minor release, so ask for ours by name.
		my (undef, $known) =
		  try_run([ 'apt-cache', @private, 'showsrc', $package ]);
		my ($revision) = $known =~ /^Version: (\Q$version\E-\S+)$/m or next;
		my ($ok) = try_run(
			[
				'apt-get', @private,
				qw(source --download-only), "$package=$revision"
			],
			dir => $dir);
		return "$dir/${package}_$version.orig.tar.bz2" if $ok;
	}
	return;
}

# The path of the pinned tarball: the user's, the cached one, or a download.
# Nothing if it cannot be had.
sub try_tarball ()
{
	my $version = pin()->{version};
	my $named = other_release() ? undef : named_tarball();
	my $cached = cache_dir() . "/postgresql-$version.tar.bz2";

	return $named if defined $named;
	return $cached if is_pinned($cached);

	say "Fetching PostgreSQL $version";
	for my $source (\&from_postgresql_org, \&from_debian)
	{
		my $dir = File::Temp->newdir;
		my $file = $source->("$dir", $version);

		next unless is_pinned($file);
		write_file($cached, read_file($file));
		return $cached;
	}
	return;
}

sub tarball ()
{
	my $version = pin()->{version};

	return try_tarball() // fail(
		"neither postgresql.org nor Debian gave us PostgreSQL $version with the pinned SHA-256",
		"Get postgresql-$version.tar.bz2 or a later one another way and run \"./configure --tarball=FILE\", "
		  . 'or move the pin to a newer release with "make repin".');
}

sub tarball_version ($file)
{
	my (undef, $text) = try_run(
		[
			qw(tar --wildcards --no-wildcards-match-slash -xOf), $file,
			'*/configure.ac'
		]);

	my $version = version_in($text) // '';

	return $version if $version =~ /\A\d+\.\d+\z/;
	return fail(
		"$file is not a tarball of a PostgreSQL release",
		'Name one, as in TARBALL=postgresql-18.7.tar.bz2.');
}

sub unpack_tarball ($file, $dir)
{
	run([
		qw(tar --no-same-owner --no-same-permissions --strip-components=1),
		'-C',
		make_dir($dir),
		'-xf',
		$file
	]);
	return;
}

1;

package Uncontended::Stack::Tarball;

# Finding the pinned release's tarball.  Wherever it comes from, the hash in
# patches/upstream is what vouches for it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                qw(first);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(make_dir sha256_file);
use Uncontended::Stack::Project
  qw(cache_dir known_releases minor_of other_release pin release root saved_choices version_in);
use Uncontended::Sys::Run qw(run try_run);

our @EXPORT_OK =
  qw(tarball try_tarball named_tarball identify_tarball tarball_release unpack_tarball);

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

# The release that a tarball holds, as { version, sha256, is_known }.
sub identify_tarball ($file)
{
	my (undef, $text) = try_run(
		[
			qw(tar --wildcards --no-wildcards-match-slash -xOf), $file,
			'*/configure.ac'
		]);
	my $version = version_in($text) // '';
	my $known = first { $_->{version} eq $version } known_releases();

	fail(
		"$file is not a tarball of a PostgreSQL release",
		'Name one, such as postgresql-18.7.tar.bz2.'
	) if $version !~ /\A\d+\.\d+\z/;
	verify_tarball($file, $known) if $known;
	return {
		version => $version,
		sha256 => sha256_file($file),
		is_known => $known ? 1 : 0
	};
}

# The same for --tarball, which may name the pin or a later minor release.
sub tarball_release ($file)
{
	my $release = identify_tarball($file);
	my ($version, $pinned) = map { $_->{version} } $release, pin();

	fail(
		"$file is PostgreSQL $version, and the patches are for $pinned",
		"Name that release's tarball, or that of a later minor release.")
	  if int $version != int $pinned
	  || minor_of($version) < minor_of($pinned);
	return $release;
}

sub named_tarball ()
{
	my $file = (saved_choices() // {})->{tarball} // return;

	return verify_tarball($file, release());
}

# The path of the pinned tarball: the user's, the cached one, or a download.
# Nothing if it cannot be had.
sub try_tarball ()
{
	my ($version, $sha256) = @{ pin() }{qw(version sha256)};
	my $named = other_release() ? undef : named_tarball();
	my $cached = cache_dir() . "/postgresql-$version.tar.bz2";

	return $named if defined $named;
	return $cached if -f $cached && sha256_file($cached) eq $sha256;

	say "Fetching PostgreSQL $version";
	my ($ok) = try_run(
		[ 'sh', root() . '/scripts/download', $version, $sha256, $cached ]);
	return $ok ? $cached : undef;
}

sub tarball ()
{
	my $version = pin()->{version};

	return try_tarball() // fail(
		"neither postgresql.org nor Debian gave us PostgreSQL $version with the pinned SHA-256",
		"Get postgresql-$version.tar.bz2 or a later one another way and run \"./configure --tarball=FILE\", "
		  . 'or move the pin to a newer release with "make repin".');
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

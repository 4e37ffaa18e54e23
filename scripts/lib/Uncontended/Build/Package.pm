package Uncontended::Build::Package;

# "make dist" and "make deb".

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp ();
use POSIX      qw(strftime);
use Uncontended::Build::Tree;
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Sys::Files     qw(make_dir names_in read_file write_file);
use Uncontended::Build::Install qw(install_server);
use Uncontended::Stack::Project qw(log_path release root);
use Uncontended::Sys::Run       qw(run step);
use Uncontended::Stack::Series  qw(series);

our @EXPORT_OK = qw(make_dist make_deb);

sub stack_version ()
{
	my ($version) =
	  map { $_->{text} =~ /^\+#define PG_UNCONTENDED_VERSION "(.+)"/m }
	  series();

	return $version // 0;
}

# In a checkout, what git tracks.  In an unpacked tarball, all that we did not
# generate.
sub project_files ()
{
	my @list =
	  -e root() . '/.git'
	  ? qw(git ls-files -z)
	  : qw{find . ( -path ./build -o -path ./edit -o -path ./config.choices
	  -o -path ./pgbench-compare-* ) -prune -o -type f -printf %P\0};

	my %files = map { $_ => 1 } split /\0/, run(\@list, dir => root());

	for my $path (map { "patches/$_->{name}" } series())
	{
		fail("$path is in the series and not in git",
			'Run "git add patches".')
		  unless $files{$path};
	}
	return join '', map { "$_\0" } sort keys %files;
}

sub make_dist ()
{
	my $name = 'pg-uncontended-' . stack_version();
	my $file = root() . "/build/$name.tar.gz";
	my $tar = run(
		[
			qw(tar --create --format=ustar --null --files-from=-),
			qw(--mtime=2000-01-01T00:00Z --owner=0 --group=0 --numeric-owner),
			'--mode=u=rwX,go=rX',
			"--transform=s,^,$name/,"
		],
		dir => root(),
		input => project_files());

	write_file($file, run([qw(gzip -9 --no-name)], input => $tar));
	say "Wrote $file";
	return;
}

# debhelper packages a finished installation, as packaging/debian says.
sub make_deb ()
{
	require_packages('deb');

	my $built = Uncontended::Build::Tree->named('patched')->installed;
	my $dir = File::Temp->newdir(DIR => '/tmp');
	my $source = make_dir("$dir/source");
	my $version = release()->{version} . '+' . stack_version();
	my ($maintainer) =
	  read_file(root() . '/packaging/debian/control') =~ /^Maintainer: (.*)/m;

	run([ qw(cp -R), root() . '/packaging/debian', $source ]);
	install_server($built, "$source/opt/pg-uncontended");
	write_file("$source/$_", read_file(root() . '/LICENSE'))
	  for qw(debian/copyright opt/pg-uncontended/LICENSE);
	write_file("$source/debian/changelog",
		"pg-uncontended ($version) unstable; urgency=medium\n\n  * Built from source.\n\n"
		  . " -- $maintainer  "
		  . strftime("%a, %d %b %Y %T +0000\n", gmtime));
	step(
		'Packaging', log_path('deb'),
		[qw(dpkg-buildpackage --build=binary --no-sign)],
		dir => $source);

	for my $file (grep { /\.d?deb\z/ } names_in("$dir"))
	{
		write_file(root() . "/build/$file", read_file("$dir/$file"));
		say 'Wrote ', root(), "/build/$file";
	}
	return;
}

1;

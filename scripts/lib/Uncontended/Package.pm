package Uncontended::Package;

# "make dist" and "make deb".

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp ();
use Uncontended::Build;
use Uncontended::Command qw(fail);
use Uncontended::Deps    qw(require_packages);
use Uncontended::Files   qw(make_dir read_file write_file);
use Uncontended::Install qw(install_server);
use Uncontended::Project qw(pin root);
use Uncontended::Run     qw(run);
use Uncontended::Series  qw(series);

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

sub library_packages ($dir, $prefix)
{
	my @programs =
	  grep { !-l } glob "$prefix/{bin/*,lib/*.so.*,lib/postgresql/*.so}";

	write_file("$dir/debian/control", "Source: pg-uncontended\n");
	return run(
		[
			qw(dpkg-shlibdeps -O --ignore-missing-info --warnings=0),
			"-l$prefix/lib", @programs
		],
		dir => $dir) =~ s/\Ashlibs:Depends=|\s+\z//gr;
}

sub make_deb ()
{
	require_packages('deb');

	my $built = Uncontended::Build->named('patched')->installed;
	my $dir = File::Temp->newdir(DIR => '/tmp');
	my $tree = "$dir/debian/pg-uncontended";
	my $version = pin()->{version} . '+' . stack_version();
	my $architecture = run([qw(dpkg --print-architecture)]) =~ s/\s+//r;
	my $file = root() . "/build/pg-uncontended_${version}_$architecture.deb";

	install_server($built, "$tree/opt/pg-uncontended");
	symlink '/opt/pg-uncontended/bin/pgbench-compare',
	  make_dir("$tree/usr/bin") . '/pgbench-compare';
	write_file("$tree/opt/pg-uncontended/LICENSE",
		read_file(root() . '/LICENSE'));
	make_dir("$tree/DEBIAN");

	my $depends = library_packages("$dir", "$tree/opt/pg-uncontended");
	write_file("$tree/DEBIAN/control", <<"END");
Package: pg-uncontended
Version: $version
Architecture: $architecture
Maintainer: pg-uncontended developers <developers\@pg-uncontended.invalid>
Section: database
Priority: optional
Depends: perl, $depends
Suggests: gnuplot-nox, sysbench
Description: PostgreSQL with less lock contention
 A server with the pg-uncontended patches, in /opt/pg-uncontended, and
 pgbench-compare to measure it against another.
END
	run([ qw(dpkg-deb --root-owner-group -Zgzip --build), $tree, $file ]);
	say "Wrote $file";
	return;
}

1;

# The real patches: listed, well formed, and taken by every tool.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Find qw(find);
use Test::More;
use ToyProject;
use Uncontended::Sys::Files     qw(sha256_file write_file);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(run);
use Uncontended::Stack::Series
  qw(read_state series subject_patches subjects touched_files
  try_patches);
use Uncontended::Stack::Source qw(pristine_dir);

my $dir = root() . '/patches';
my @patches = series();
my @files;

find(sub () { push @files, $File::Find::name =~ s{\A\Q$dir\E/}{}r if -f },
	$dir);
is_deeply(
	[ sort @files ],
	[ sort qw(series upstream), map { $_->{name} } @patches ],
	'the series lists each patch, and no other file is there');

for my $patch (@patches)
{
	my $name = $patch->{name} =~ s/\.patch\z//r;

	like(
		$patch->{text},
		qr/^Subject: .*\n\n.*^Upstream-status: \S.*^Kept-for: \S.*^Drop-when: \S.*^Stack-patch: \Q$name\E\n/ms,
		"$name has its reason and its trailers");
}

my $pristine = read_state(pristine_dir(), touched_files(@patches));
my $result = try_patches($pristine, \@patches);

is($result->{output}, undef, 'patch -p1 takes the series without fuzz');
is_deeply($result->{offsets}, [], 'and without offsets');

is(try_patches($pristine, [ subject_patches($_) ])->{output},
	undef, "$_ applies alone")
  for subjects();

is( join(' ',
		grep { m{\Abase/} } map { $_->{name} } subject_patches('pgbench')),
	'',
	'pgbench brings nothing that changes the server');
unlike(join(' ', map { $_->{name} } subject_patches('locks')),
	qr/critical/, 'and a subject only the base patches that it needs');

my $toy = ToyProject->new;
my %files = %$pristine{ grep { defined $pristine->{$_} } keys %$pristine };

sub has_the_stack ($tree, $name)
{
	return is_deeply(read_state($tree, keys %$pristine), $result->{state},
		$name);
}

my $quilted = $toy->tree('quilt', %files);
run([qw(quilt --quiltrc - push -a --fuzz=0)],
	dir => $quilted,
	env => { QUILT_PATCHES => $dir });
has_the_stack($quilted, 'quilt gives the same files');

my $mailed = $toy->checkout('am', %files);
$toy->git($mailed, 'am', map { "$dir/$_->{name}" } @patches);
has_the_stack($mailed, 'and so does git am');

# Export from a release that has just the files that the patches touch.
my $tarball = $toy->pack_release($toy->cached_tarball, %files);
run([ 'rm', '-r', $toy->path('patches') ]);
run([ 'cp', '-R', $dir, $toy->path('patches') ]);
write_file($toy->path('patches/upstream'),
	"version = 18.6\nsha256 = " . sha256_file($tarball));
my $before = $toy->snapshot($toy->path('patches'));
like($toy->make(qw(edit export)), qr/\Aok/, 'edit and export');
is_deeply($toy->snapshot($toy->path('patches')), $before, 'change no byte');

done_testing();

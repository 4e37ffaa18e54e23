# The generated parts of the manual are fresh, and only they hold figures.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Basename qw(dirname);
use File::Find     qw(find);
use Test::More;
use Uncontended::Figures::Manual qw(generated_pages);
use Uncontended::Stack::Project  qw(root);
use Uncontended::Sys::Files      qw(read_file);

sub files_under ($dir, $pattern)
{
	my @files;

	find(
		{ no_chdir => 1, wanted => sub () { push @files, $_ if /$pattern/ } },
		root() . "/$dir");
	return @files;
}

my %pages = generated_pages();
ok(read_file($_) eq $pages{$_}, "$_ is fresh")
  or diag 'Run "make docs".'
  for sort keys %pages;

for my $page (root() . '/README', files_under('docs', qr/\.md\z/))
{
	my $text = read_file($page);
	my @broken =
	  grep { !-e dirname($page) . "/$_" } $text =~ /\]\((?!http)([^)#]+)/g;

	is("@broken", '', "the links of $page lead somewhere");
	unlike(
		$text =~ s/^<!-- generated.*?^<!-- end -->//gmsr,
		qr/\d\.\d\d \(\d/,
		'and no ratio is typed by hand') if $page !~ /rejected/;
}
unlike(
	read_file($_),
	qr{"(?:prefix|client|file|setup_file)":"/},
	"$_ has relative paths") for files_under('figures', qr/\.json\z/);

done_testing();
